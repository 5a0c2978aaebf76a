// What to change, and what a change would do.

const READS_SHOWN = 3;

/**
 * @param {NonNullable<PageData["advice"]>} advice
 * @param {(name: string) => HTMLElement} link
 */
function adviceCard(advice, link) {
  const together = advice.best_set.length > 0;
  const steps = together ? advice.best_set : advice.warm_ups.slice(0, 3);
  const items = steps.map((step, position) => adviceStep(step, together && position > 0, link));
  const theirs = advice.advice.filter((step) => step.needs_maintainers).slice(0, 3);
  const cache = advice.advice.find((step) => step.action === "cache");
  const saving = timeRange(advice.best_set_saves_min_ns, advice.best_set_saves_max_ns);
  const hasRange = [...steps, ...theirs].some((step) => step.saves_min_ns !== step.saves_max_ns);
  const range = "Each saving is a range, since a recording does not show every use.";
  const ownTitle = together
    ? `${counted(steps.length, "change")} would save ${saving}`
    : "no change to your own classes saves time";
  const cacheTitle = cache && `a cache would save ${timeRange(cache.saves_min_ns, cache.saves_max_ns)}`;
  const own = [items.length > 0 && make("ol", "steps", ...items)];
  const caching = cache ? [make("pre", "", cache.remedy), make("p", "muted", cache.evidence)] : [];
  const leads = cache !== undefined && advice.advice[0] === cache;
  const android = advice.advice
    .filter((step) => step.title)
    .flatMap((step) => [
      make("h3", "", step.title),
      make("pre", "", step.remedy),
      make("p", "muted", step.evidence),
    ]);
  return card(
    "wide",
    android.length > 0 ? "Advice" : `Advice: ${leads ? cacheTitle : ownTitle}`,
    ...android,
    android.length > 0 && together && make("h3", "", `In your own code, ${ownTitle}`),
    ...(leads ? caching : own),
    cache && make("h3", "", leads ? `In your own code, ${ownTitle}` : `Besides, ${cacheTitle}`),
    ...(leads ? own : caching),
    theirs.length > 0 && make("h3", "", "For a library's maintainers"),
    theirs.length > 0 && make("ol", "steps", ...theirs.map((step) => adviceStep(step, false, link))),
    hasRange && make("p", "muted", range),
    advice.not_looked_at.length > 0 && make("h3", "", "Not looked at"),
    ...advice.not_looked_at.map((sentence) => make("p", "muted", sentence)),
  );
}

/**
 * @param {Suggestion} step
 * @param {boolean} followsOthers
 * @param {(name: string) => HTMLElement} link
 */
function adviceStep(step, followsOthers, link) {
  const [lead, rest] = step.action === "lazy" ? ["Make ", " lazy."] : ["Initialize ", " in the background."];
  const field = step.field ? `.${step.field}${step.line ? ` (line ${step.line})` : ""}` : "";
  const saving = timeRange(step.saves_min_ns, step.saves_max_ns);
  const reads = step.field_reads?.map(({ field, method }) => `${field} in ${method}`);
  return make(
    "li",
    "",
    make("b", "", lead, link(step.class ?? ""), field, rest),
    ` ${followsOthers ? "With the steps above, it" : "It"} saves ${saving}.`,
    make("div", "muted", `${step.remedy} ${step.evidence}`),
    step.needs_maintainers &&
      !!step.own_site &&
      make("div", "muted", `Your code pulls it in at ${step.own_site}.`),
    reads?.length === 0 && make("div", "muted", "No class of startup reads its static fields."),
    !!reads?.length && make("div", "muted", "A field saves nothing if startup runs a method that reads it:"),
    !!reads?.length && foldedList(reads, READS_SHOWN, (read) => make("li", "muted", read)),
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
    const at = first ? text.indexOf(first, text.indexOf(" ")) : -1;
    return make(
      "li",
      "",
      ...(at < 0 ? [text] : [text.slice(0, at), link(first), text.slice(at + first.length)]),
    );
  });
  const note = "It is a range, since a recording does not show every use. This page shows the better case.";
  return card(
    "wide lead",
    `What if: ${verdict}`,
    make("ol", "", ...items),
    whatIf.saves_min_ns !== whatIf.saves_max_ns && make("p", "muted", note),
  );
}
