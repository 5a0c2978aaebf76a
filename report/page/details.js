// The selected class: its numbers, its chain of causes and its effects.

const LINKS_SHOWN = 60;
const EFFECTS_SHOWN = 8;

/**
 * @param {Select} select
 * @returns {View}
 */
function details(select) {
  const panel = find("#details");
  panel.tabIndex = -1;
  return {
    show(run) {
      panel.replaceChildren(
        make(
          "p",
          "muted",
          run.classes.length
            ? "Select a class to see why it was initialized."
            : "This run initializes no class.",
        ),
      );
    },
    select(init) {
      // The link that had the focus is about to go.
      const hadFocus = panel.contains(document.activeElement);
      const state = init.state === "initialized" ? "" : init.state;
      const facts = [init.run.label, init.layer, init.source, state, init.inStartup ? "" : "after startup"];
      panel.replaceChildren(
        make("h2", "", classLink(init.name, undefined, select)),
        make("p", "muted", make("i", `swatch ${init.layer}`), facts.filter(Boolean).join(" · ")),
        numbersOf(init),
        make("h3", "", "Chain of causes"),
        chainOf(init, select),
        ...effectsOf(init, select),
      );
      panel.scrollTop = 0;
      if (hadFocus) panel.focus({ preventScroll: true });
    },
  };
}

/** @param {Init} init */
function numbersOf(init) {
  /** @type {[string, number, string][]} */
  const numbers = [
    ["inclusive", init.inclusive, "total"],
    ["less supers", init.supers, "part"],
    ["exclusive", init.exclusive, "total"],
    ["less triggered", init.triggered, "part"],
    ["less blocked", init.blocked, "part"],
    ["self", init.self, "total"],
    ["of which loading", init.loading, "part"],
    ["on the critical path", init.critical, "part"],
    ["its own load cost", init.loadCost, ""],
    ["claimed at", init.start, ""],
  ];
  return make(
    "dl",
    "",
    ...numbers.flatMap(([name, ns, classes]) => [
      make("dt", classes, name),
      make("dd", `number ${classes}`, time(ns)),
    ]),
  );
}

/**
 * @param {Init} init
 * @param {Select} select
 */
function chainOf(init, select) {
  const links = [];
  /** @type {Init | undefined} */
  let link = init;
  for (; link && links.length < LINKS_SHOWN; link = link.parent) {
    const reason =
      link.reason === "use"
        ? link.site
          ? `used at ${link.site}`
          : "used"
        : `as ${link.reason === "interface" ? "an interface" : "a superclass"}`;
    links.push(
      make(
        "li",
        "",
        classLink(link.name, link === init ? undefined : link, select),
        make("div", "muted", classLink(reason, undefined, select)),
      ),
    );
  }
  const rest = link && make("li", "muted", `${counted(link.depth + 1, "more class")}…`);
  return make("ol", "chain", make("li", "", `The thread ${init.thread.name}`), rest, ...links.reverse());
}

/**
 * @param {Init} init
 * @param {Select} select
 */
function effectsOf(init, select) {
  const waits = init.run.spans.filter(isWait);
  /** @type {[string, [() => Node | string, number][]][]} */
  const sections = [
    [
      "It triggered",
      init.children.map((child) => [() => classLink(child.name, child, select), child.inclusive]),
    ],
    [
      "Waited for it",
      waits
        .filter((span) => span.kind === "class" && span.subject === init.name)
        .map((span) => [() => `The thread ${span.thread.name}`, span.end - span.start]),
    ],
    [
      "Its own waits",
      waits
        .filter((span) => span.within === init)
        .map((span) => [() => describeSpan(span), span.end - span.start]),
    ],
  ];
  return sections.flatMap(([title, entries]) => {
    const longest = entries.sort((a, b) => b[1] - a[1]).slice(0, EFFECTS_SHOWN);
    const items = longest.map(([name, ns]) => make("li", "pair", name(), make("span", "number", time(ns))));
    const rest =
      entries.length > longest.length &&
      make("li", "muted", `and ${(entries.length - longest.length).toLocaleString("en")} more`);
    return entries.length ? [make("h3", "", title), make("ol", "", ...items, rest)] : [];
  });
}
