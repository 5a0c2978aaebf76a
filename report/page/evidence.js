// The parts of the class panel that come from a recording: its failure, its lines and its callers.

const LINES_SHOWN = 10;
const THROWN_FRAMES_SHOWN = 6;

/** @param {Init} init */
function failureOf({ name, evidence }) {
  const failure = evidence?.failure;
  if (!failure?.exceptions.length) return [];
  const title = failure.thrown_by === name ? "It failed" : `It failed, since ${failure.thrown_by} had`;
  const exceptions = failure.exceptions.flatMap(({ exception, message, stack }, position) => [
    make("p", "thrown", position > 0 && "Caused by: ", breakable(exception), !!message && `: ${message}`),
    foldedList(stack, THROWN_FRAMES_SHOWN, (frame) => make("li", "frame", breakable(frame))),
  ]);
  return [make("h3", "", title), ...exceptions];
}

/**
 * @param {Init} init
 * @param {boolean} isOfTheOtherRun
 */
function linesOf({ run, evidence, self }, isOfTheOtherRun) {
  const sampled = evidence?.lines;
  if (!sampled) {
    const hint = run.data.is_shallow
      ? "For its lines: clinit record --deep --runs 5 -o deep -- COMMAND"
      : run.data.outside &&
        "No sample fell in its initializer: it is too short, or ran in the JVM's boot, after startup or on a virtual thread.";
    return hint && self >= 1e6 ? [make("p", "muted hint", hint)] : [];
  }
  const lines = sampled.lines.toSorted((a, b) => b.inclusive_ns - a.inclusive_ns);
  const item = (/** @type {InitializerLine} */ line) => {
    const place = line.line === null ? `offset ${line.offset}` : `line ${line.line}`;
    const field = line.field ?? (line.fills && `fills ${line.fills}`);
    const reading = line.read !== null && term(line.read ? "read" : "unread");
    if (reading && !line.read) reading.classList.add("unread");
    return make(
      "li",
      "line",
      make(
        "div",
        "pair",
        make("span", "", make("span", "muted", `${place} `), make("b", "", field ?? ""), " ", reading),
        sampledTime(line.inclusive_ns, line),
      ),
      bar("exclusive thin", line.inclusive_ns / lines[0].inclusive_ns),
      make("div", "muted", line.causes.join(", ")),
      ...line.calls.map((call) =>
        make("div", "muted", `${time(call.inclusive_ns)} in `, breakable(call.method)),
      ),
      !!line.used_for &&
        make("div", "muted", "used only by unread fields, such as ", breakable(line.used_for)),
      !!line.reader && make("div", "muted", "first read at ", breakable(line.reader)),
    );
  };
  const unwatched = lines.some((line) => line.field && line.read === null)
    ? [
        make(
          "p",
          "muted",
          "A field that is neither read nor unread was not watched. A series watches all but the JDK's.",
        ),
      ]
    : [];
  const runs = sampled.sampled_runs > 1 ? `, the mean of ${sampled.sampled_runs} runs` : "";
  return [
    make(
      "h3",
      "",
      `Its lines${isOfTheOtherRun ? ` ${run.label.toLowerCase()} the change` : ""}, sampled${runs}`,
    ),
    foldedList(lines, LINES_SHOWN, item),
    ...unwatched,
  ];
}

/**
 * @param {number} ns
 * @param {Sampled} sampled
 */
function sampledTime(ns, { samples, few_samples }) {
  if (!samples) return make("span", "number muted", "no sample");
  return make("span", "number", few_samples ? term(`~${time(ns)}`, "few samples") : time(ns));
}

/** @param {Init} init */
function callersOf({ evidence }) {
  if (!evidence?.asker) return [];
  const rows = evidence.callers.map(({ text, layer }) =>
    make("li", layer === "application" ? "frame mine" : "frame", layer ? breakable(text) : text),
  );
  return [
    make("h3", "", "Who asked"),
    make("p", "asker", breakable(evidence.asker)),
    make("ol", "", ...rows),
  ];
}
