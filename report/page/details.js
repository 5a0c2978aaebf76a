// The selected class: its numbers, its chain of causes and its effects.

const LINKS_SHOWN = 60;
const EFFECTS_SHOWN = 8;

/**
 * @param {Run[]} runs
 * @param {Select} select
 * @returns {View}
 */
function details(runs, select) {
  const panel = find("#details");
  panel.tabIndex = -1;
  /** @type {Run | undefined} */
  let shown;
  return {
    show(run) {
      shown = run;
      const hint = "Select a class to see why it was initialized.";
      panel.replaceChildren(make("p", "muted", run.classes.length ? hint : "This run initializes no class."));
    },
    select(init) {
      // The link that had the focus is about to go.
      const hadFocus = panel.contains(document.activeElement);
      const state = init.state === "initialized" ? "" : init.state;
      const facts = [init.run.label, init.layer, init.source, state, init.inStartup ? "" : "after startup"];
      const lacking = runs.find((run) => !run.byName.has(init.name));
      const absence = `The run ${lacking?.label.toLowerCase()} the change does not initialize it.`;
      // Only the recorded side of a what-if has samples.
      const sampled = runs.map((run) => run.byName.get(init.name)).find((side) => side?.evidence?.lines);
      const lined = init.evidence?.lines || init.run.data.outside || !sampled ? init : sampled;
      panel.replaceChildren(
        make("h2", "", classLink(init.name, undefined, select)),
        make("p", "muted", make("i", `swatch ${init.layer}`), facts.filter(Boolean).join(" · ")),
        ...(lacking ? [make("p", lacking === shown ? "absent" : "muted", absence)] : []),
        numbersOf(runs, init.name),
        ...failureOf(init),
        ...linesOf(lined, lined !== init),
        ...callersOf(init),
        make("h3", "", "Chain of causes"),
        chainOf(init, select),
        ...effectsOf(init, select),
      );
      panel.scrollTop = 0;
      if (hadFocus) panel.focus({ preventScroll: true });
    },
  };
}

/** @type {[name: string, key: keyof Times | "supers" | "triggered" | "blocked" | "loading" | "critical", classes: string][]} */
const NUMBERS = [
  ["inclusive", "inclusive", "total"],
  ["less supers", "supers", "part"],
  ["exclusive", "exclusive", "total"],
  ["less triggered", "triggered", "part"],
  ["less blocked", "blocked", "part"],
  ["self", "self", "total"],
  ["of which loading", "loading", "part"],
  ["on the critical path", "critical", "part"],
  ["load cost", "loadCost", ""],
  ["claimed at", "start", ""],
];

/**
 * A column for each run.
 * @param {Run[]} runs
 * @param {string} name
 */
function numbersOf(runs, name) {
  const sides = runs.map((run) => run.byName.get(name));
  const headings =
    runs.length > 1 ? [make("dt"), ...runs.map((run) => make("dd", "number muted", run.label))] : [];
  const rows = NUMBERS.flatMap(([title, key, classes]) => [
    make("dt", classes, term(title)),
    ...sides.map((init) => make("dd", `number ${classes}`, init ? time(init[key]) : "–")),
  ]);
  return make("dl", runs.length > 1 ? "paired" : "", ...headings, ...rows);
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
  const above = link;
  const rest =
    above &&
    make(
      "li",
      "",
      button(`${counted(above.depth + 1, "more class")}…`, () => select(above), "link"),
    );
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
    const longest = entries.sort((a, b) => b[1] - a[1]);
    const list = foldedList(longest, EFFECTS_SHOWN, ([name, ns]) =>
      make("li", "pair", name(), make("span", "number", time(ns))),
    );
    return entries.length ? [make("h3", "", title), list] : [];
  });
}
