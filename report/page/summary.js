// The first screen: the answer, and the advice or the comparison.

const CHANGES_SHOWN = 200;

/** @type {Record<string, string>} */
const EDITS = {
  lazy: "a holder class, if startup does not read its fields",
  background: "Class.forName on a new thread, first thing",
};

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
    data.what_if && whatIfCard(data.changes, data.what_if),
    startupCard(run.data, before?.data),
    shareCard(run.data, before?.data),
    sumsCard(run.data, before?.data),
    data.advice && adviceCard(data.advice, data.warnings, link),
    data.diff && changesCard(data.diff, data.no_class_changed ?? "", link),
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
    ...headings.map((heading, column) => make("th", classes[column], heading.replace(">", ""))),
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
    "",
    "Startup",
    make("p", "figure", shown(run)),
    make("p", "muted", `${run.startup_ns === null ? "reaches" : "to"} ${run.milestone}`),
    before && make("p", "muted", `Before: ${shown(before)}`),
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
function shareCard(run, before) {
  const share = (/** @type {RunData} */ { initializing_ns, startup_ns }) =>
    percent(initializing_ns, startup_ns ?? 0);
  const outside = run.startup_total.all_loading_ns - run.startup_total.loading_ns;
  return card(
    "",
    "Spent initializing",
    make("p", "figure", share(run)),
    run.startup_ns !== null && make("p", "muted", `${time(run.initializing_ns)} of the critical path`),
    before
      ? make("p", "muted", `Before: ${share(before)}`)
      : outside > 0 && make("p", "muted", `Loading outside initializers: ${time(outside)}`),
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
      make("span", "", name),
      make("div", "", bar(name, ns / sums.inclusive_ns)),
      make("b", "number", time(ns)),
      make("span", "muted", note.filter(Boolean).join("; ")),
    ];
  });
  return card(
    "",
    `Summed over ${counted(sums.initialized + sums.failed + sums.unfinished, "class")} in startup`,
    make("div", "sums", ...cells),
  );
}

/**
 * @param {NonNullable<PageData["advice"]>} advice
 * @param {string[]} warnings
 * @param {(name: string) => HTMLElement} link
 */
function adviceCard(advice, warnings, link) {
  const together = advice.best_set.length > 0;
  const steps = together ? advice.best_set : advice.warm_ups.slice(0, 3);
  const saving = timeRange(advice.best_set_saves_min_ns, advice.best_set_saves_max_ns);
  const rows = steps.map((step) => [
    link(step.class),
    make("span", "nowrap", make("b", "", step.action), " ", make("span", "muted", EDITS[step.action])),
    timeRange(step.saves_min_ns, step.saves_max_ns),
  ]);
  const hasRange = steps.some((step) => step.saves_min_ns !== step.saves_max_ns);
  const notes = [
    hasRange && "A range runs from certain to possible.",
    ...warnings.map((warning) => `${warning}.`),
  ].filter(Boolean);
  return card(
    "wide",
    together
      ? `Advice: ${counted(steps.length, "change")} would save ${saving}`
      : "Advice: no change to your own classes saves time",
    rows.length > 0 && list(["class", "change", together ? ">saved so far" : ">saves"], rows),
    notes.length > 0 && make("p", "muted", notes.join(" ")),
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
 * @param {string[]} changes
 * @param {NonNullable<PageData["what_if"]>} saving
 */
function whatIfCard(changes, { saves_min_ns: certain, saves_max_ns: possible }) {
  const verdict =
    certain === null || possible === null
      ? "a deadlock leaves nothing to compare"
      : `saves ${timeRange(certain, possible)}`;
  const note =
    "The range runs from certain to possible, since a recording shows only each class's first user. This page shows the possible case.";
  return card(
    "wide lead",
    `What if: ${verdict}`,
    make("p", "", changes.join(", ")),
    certain !== possible && make("p", "muted", note),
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
  const rows = classes
    .slice(0, CHANGES_SHOWN)
    .map((change) => [
      link(change.name),
      change.change,
      time(change.base_ns),
      time(change.head_ns),
      signedTime(change.delta_ns),
    ]);
  const title = `${counted(classes.length, "class")} changed, by own work and load cost${classes.length > rows.length ? `; the largest ${rows.length}` : ""}`;
  return card(
    "wide",
    title,
    make("div", "scroll", list(["class", "how", ">before", ">after", ">change"], rows)),
  );
}
