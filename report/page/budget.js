// Where startup went: the budget, and the methods that a deep recording found outside initializers.

const METHODS_SHOWN = 5;

/**
 * @param {RunData} run
 * @param {RunData | undefined} before
 */
function budgetCard(run, before) {
  const names = new Set([...run.budget, ...(before?.budget ?? [])].map((part) => part.name));
  const cells = [...names].flatMap((name) => {
    const [part, earlier] = [run, before].map((side) => side?.budget.find((part) => part.name === name));
    const ns = part?.ns ?? 0;
    return [
      term(name),
      make("div", "", bar("exclusive", ns / (run.startup_ns ?? 0))),
      make("b", "number", time(ns)),
      make("span", "number", percent(ns, run.startup_ns ?? 0)),
      make("span", "muted", before ? `before: ${time(earlier?.ns ?? 0)}` : part?.note),
    ];
  });
  const budget = card("budget", "Where it went, along the ", make("div", "sums", ...cells));
  budget.firstElementChild?.append(term("critical path"));
  return run.budget.length > 0 && budget;
}

/** @param {NonNullable<RunData["outside"]>} outside */
function methodsCard({ methods, runs, unexplained_ns }) {
  const item = (/** @type {Method} */ method) =>
    make(
      "li",
      "method",
      sampledTime(method.time_ns, method),
      make("span", "", breakable(method.method), " ", make("span", "muted", method.causes.join(", "))),
    );
  return card(
    "wide",
    `Top methods outside initializers, sampled${runs > 1 ? `; the mean of ${runs} runs` : ""}`,
    foldedList(methods, METHODS_SHOWN, item),
    make("p", "muted", `No sample shows a method for ${time(unexplained_ns)}.`),
  );
}
