// What to change, and what a change would do.

const READS_SHOWN = 3;

/**
 * @param {NonNullable<PageData["advice"]>} advice
 * @param {(name: string) => HTMLElement} link
 */
function adviceCard(advice, link) {
  const together = advice.best_set.length > 0;
  const steps = together ? advice.best_set : advice.warm_ups.slice(0, 3);
  const items = steps.map((step, position) => {
    const [lead, rest] =
      step.action === "lazy" ? ["Make ", " lazy."] : ["Initialize ", " in the background."];
    const saving = timeRange(step.saves_min_ns, step.saves_max_ns);
    const reads = step.field_reads?.map(({ field, method }) => `${field} in ${method}`);
    return make(
      "li",
      "",
      make("b", "", lead, link(step.class), rest),
      ` ${together && position > 0 ? "With the steps above, it" : "It"} saves ${saving}.`,
      make("div", "muted", step.remedy),
      reads?.length === 0 && make("div", "muted", "No class of startup reads its static fields."),
      !!reads?.length &&
        make("div", "muted", "A field saves nothing if startup runs a method that reads it:"),
      !!reads?.length && foldedList(reads, READS_SHOWN, (read) => make("li", "muted", read)),
    );
  });
  const saving = timeRange(advice.best_set_saves_min_ns, advice.best_set_saves_max_ns);
  const hasRange = steps.some((step) => step.saves_min_ns !== step.saves_max_ns);
  const range = "Each saving is a range, since a recording shows only each class's first user.";
  return card(
    "wide",
    together
      ? `Advice: ${counted(steps.length, "change")} would save ${saving}`
      : "Advice: no change to your own classes saves time",
    items.length > 0 && make("ol", "steps", ...items),
    hasRange && make("p", "muted", range),
  );
}

/**
 * @param {PageData} data
 * @param {NonNullable<PageData["what_if"]>} whatIf
 * @param {(name: string) => HTMLElement} link
 */
function whatIfCard({ changes, effect }, whatIf, link) {
  const verdict = effect ? effect[0].toLowerCase() + effect.slice(1) : "a deadlock leaves nothing to compare";
  const items = whatIf.changes.map(({ classes: [first = ""] }, position) => {
    const text = changes[position];
    const at = text.indexOf(first, text.indexOf(" "));
    return make(
      "li",
      "",
      ...(at < 0 ? [text] : [text.slice(0, at), link(first), text.slice(at + first.length)]),
    );
  });
  const note =
    "It is a range, since a recording shows only each class's first user. This page shows the better case.";
  return card(
    "wide lead",
    `What if: ${verdict}`,
    make("ol", "", ...items),
    whatIf.saves_min_ns !== whatIf.saves_max_ns && make("p", "muted", note),
  );
}
