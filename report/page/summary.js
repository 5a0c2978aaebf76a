// The first screen: the answer, and the advice or the comparison.

const CHANGES_SHOWN = 200;

/**
 * @param {PageData} data
 * @param {Run[]} runs
 * @param {Select} select
 */
function summarize(data, runs, select) {
  const [run, before] = runs.toReversed();
  const link = (/** @type {string} */ name) =>
    classLink(name, run.byName.get(name) ?? before?.byName.get(name), select);
  const title = data.diff
    ? `${data.diff.base} → ${data.diff.head}`
    : (run.data.name ?? "Class initialization");
  document.title = `${title} · clinit`;
  find("#title").textContent = title;
  find("#facts").textContent = ["Class initialization", ...run.data.facts].join(" · ");
  const cards = [
    ...data.alarms.map(([heading, lines]) =>
      card("wide alarm", heading, ...lines.map((line) => make("p", "", line))),
    ),
    run.data.deadlock.length > 0 && deadlockCard(run.data, link),
    data.diff && data.diff_headline && diffCard(data.diff, data.diff_headline),
    data.what_if && whatIfCard(data, data.what_if, link),
    startupCard(run.data, before?.data),
    budgetCard(run.data, before?.data),
    sumsCard(run.data, before?.data),
    failuresCard(run, link),
    data.advice && adviceCard(data.advice, link),
    ...(data.diff ? [] : run.data.listings).map((listing) => listingCard(listing, link)),
    data.diff && changesCard(data.diff, data.no_class_changed ?? "", link),
    run.data.outside && methodsCard(run.data.outside),
    data.warnings.length > 0 &&
      card("wide warnings", "Warnings", ...data.warnings.map((warning) => make("p", "", warning))),
  ];
  find("#summary").replaceChildren(...cards.filter((card) => card instanceof HTMLElement));
}

/**
 * @param {string} classes
 * @param {string} title
 * @param {(Node | string | false | undefined)[]} content
 */
function card(classes, title, ...content) {
  return make(
    "div",
    `card ${classes}`,
    make("h2", classes.includes("lead") ? "verdict" : "", title),
    ...content,
  );
}

/**
 * A heading that starts with ">" is of a column of numbers.
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 */
function list(headings, rows) {
  const classes = headings.map((heading) => (heading.startsWith(">") ? "number" : ""));
  const header = make(
    "tr",
    "",
    ...headings.map((heading, column) => make("th", classes[column], term(heading.replace(">", "")))),
  );
  return make(
    "table",
    "list",
    header,
    ...rows.map((cells) => make("tr", "", ...cells.map((cell, column) => make("td", classes[column], cell)))),
  );
}

/**
 * @param {RunData} run
 * @param {RunData | undefined} before
 */
function startupCard(run, before) {
  const shown = (/** @type {RunData} */ { startup_ns }) => (startup_ns === null ? "never" : time(startup_ns));
  const spread = run.recordings?.startup_ns;
  return card(
    "startup",
    "Startup",
    make("p", "figure", shown(run)),
    make("p", "muted", `${run.startup_ns === null ? "reaches" : "to"} ${run.milestone}`),
    before && make("p", "muted", `Before: ${shown(before)}`),
    run.startup_ns !== null &&
      make("p", "muted", `${percent(run.initializing_ns, run.startup_ns)} of it ${run.initializing_phrase}`),
    !!spread &&
      make(
        "p",
        "muted",
        `${before ? "Before is the" : "The"} median of ${counted(run.recordings?.count ?? 0, "run")}, from ${timeRange(spread.min, spread.max)}`,
      ),
  );
}

/**
 * @param {RunData} run
 * @param {RunData | undefined} before
 */
function sumsCard(run, before) {
  const sums = run.startup_total;
  const cells = /** @type {const} */ (["inclusive", "exclusive", "self"]).flatMap((name) => {
    const ns = sums[`${name}_ns`];
    const overcount =
      ns === sums.self_ns
        ? "no overcount"
        : `overcounts by ${sums.self_ns ? percent(ns - sums.self_ns, sums.self_ns) : time(ns)}`;
    const note = [
      name === "self" ? "counts nothing twice" : overcount,
      before && `before: ${time(before.startup_total[`${name}_ns`])}`,
    ];
    return [
      term(name),
      make("div", "", bar(name, ns / sums.inclusive_ns)),
      make("b", "number", time(ns)),
      make("span", "muted", note.filter(Boolean).join("; ")),
    ];
  });
  const outside = sums.all_loading_ns - sums.loading_ns;
  if (outside > 0) {
    const note = "loading or verifying that no figure above holds; it is in load cost";
    cells.push(
      term("outside"),
      make("div", ""),
      make("b", "number", time(outside)),
      make("span", "muted", note),
    );
  }
  return card(
    "totals",
    `Summed over ${counted(sums.initialized + sums.failed + sums.unfinished, "class")} in startup`,
    make("div", "sums", ...cells),
  );
}

/**
 * @param {Listing} listing
 * @param {(name: string) => HTMLElement} link
 */
function listingCard({ title, note, heading, rows }, link) {
  const cells = rows.map(([name, ns]) => [link(name), time(ns)]);
  const table = rows.length > 0 && make("div", "scroll", list(["class", `>${heading}`], cells));
  return card("wide", title, table, make("p", "muted", note));
}

/**
 * @param {Run} run
 * @param {(name: string) => HTMLElement} link
 */
function failuresCard(run, link) {
  const failed = run.classes.filter((init) => init.state === "failed");
  const item = (/** @type {Init} */ { name, evidence }) =>
    make("li", "", link(name), " ", make("span", "muted", evidence?.failure?.exceptions.at(-1)?.exception));
  return (
    failed.length > 0 &&
    card("wide", `${counted(failed.length, "class")} failed`, foldedList(failed, 3, item))
  );
}

/**
 * @param {RunData} run
 * @param {(name: string) => HTMLElement} link
 */
function deadlockCard(run, link) {
  const rows = run.deadlock
    .slice(0, CHANGES_SHOWN)
    .map((stuck) => [
      stuck.thread,
      make(
        "span",
        "",
        `the ${stuck.kind} `,
        stuck.kind === "class" ? link(stuck.waits_for) : stuck.waits_for,
      ),
      stuck.held_by ?? "nobody",
    ]);
  return card(
    "wide alarm",
    `Deadlock at ${time(largest(run.deadlock, (stuck) => stuck.since_ns))}`,
    make("div", "scroll", list(["thread", "waits for", "held by"], rows)),
  );
}

/**
 * @param {DiffData} diff
 * @param {[string, string]} headline
 */
function diffCard(diff, [verdict, reason]) {
  const figures = (/** @type {Delta} */ { base_ns, head_ns, delta_ns, low_ns: low, high_ns: high }) => {
    const noise = low === null || high === null ? "unknown" : `${signedTime(low)} to ${signedTime(high)}`;
    const interval = diff.exact ? "exact" : diff.estimated && low === high ? "estimate" : noise;
    return [time(base_ns), time(head_ns), signedTime(delta_ns), interval];
  };
  const rows = (/** @type {string} */ name, /** @type {Metric} */ metric) => {
    const own = [name, ...figures(metric), metric.judged ? metric.verdict : "not judged"];
    return metric.judged && metric.unadjusted
      ? [
          [...own, ""],
          [`${name}, as timed`, ...figures(metric.unadjusted), "", samples(metric)],
        ]
      : [[...own, samples(metric)]];
  };
  const headings = [
    "",
    ">before",
    ">after",
    ">change",
    ">95% interval",
    "verdict",
    "each run: ○ before, ● after",
  ];
  const table = list(headings, [...rows("startup", diff.startup), ...rows("summed self time", diff.self)]);
  const hasRuns = diff.startup.base_samples_ns.length + diff.startup.head_samples_ns.length > 2;
  const notes = [
    ...diff.notes,
    ...(hasRuns ? ["The rest of the page shows the median run of each side."] : []),
  ];
  return card(
    `wide lead ${diff.verdict === "regressed" ? "alarm" : ""}`,
    `${verdict}: ${reason}`,
    table,
    ...notes.map((note) => make("p", "muted", note)),
  );
}

/** @param {Metric} metric */
function samples({ base_samples_ns: before, head_samples_ns: after }) {
  const all = [...before, ...after].sort((a, b) => a - b);
  const dot = (/** @type {number} */ ns, /** @type {string} */ classes) => {
    const element = make("i", classes);
    element.style.left = `${(96 * (ns - all[0])) / (all[all.length - 1] - all[0] || 1)}%`;
    element.title = time(ns);
    return element;
  };
  return make("div", "samples", ...before.map((ns) => dot(ns, "")), ...after.map((ns) => dot(ns, "after")));
}

/**
 * @param {DiffData} diff
 * @param {string} ifNone
 * @param {(name: string) => HTMLElement} link
 */
function changesCard({ classes }, ifNone, link) {
  if (!classes.length) return card("wide", ifNone);
  const table = (/** @type {number} */ most) => {
    const rows = classes
      .slice(0, most)
      .map((change) => [
        link(change.name),
        change.change,
        time(change.base_ns),
        time(change.head_ns),
        signedTime(change.delta_ns),
      ]);
    return list(["class", "how", ">before", ">after", ">change"], rows);
  };
  const rest = classes.length - CHANGES_SHOWN;
  const frame = make("div", "scroll", table(CHANGES_SHOWN));
  if (rest > 0)
    frame.append(
      button(`and ${rest.toLocaleString("en")} more`, () => frame.replaceChildren(table(Infinity)), "link"),
    );
  return card("wide", `${counted(classes.length, "class")} changed, by own work and load cost`, frame);
}
