// A lane for each thread, with the runs before and after a change on one axis.

const IDLE_NAMED = 12;

/**
 * @param {Run[]} runs
 * @param {Select} select
 * @returns {ChartView}
 */
function timeline(runs, select) {
  const chart = new Chart(find("#timeline"), "Timeline", select, [
    ...LAYERS,
    ["super", "as a supertype"],
    ["load", "loading"],
    ["sleep", "sleep"],
    ["wait", "waiting"],
    ["path", "critical path"],
  ]);
  /** @type {Row[]} */
  const rows = [];
  const decorations = runs.map((run) => addLanes(run, rows));
  chart.show({
    rows,
    extent: largest(runs, extentOf),
    decorate: (pen) => decorations.forEach((draw) => draw(pen)),
  });
  return { chart, show() {}, select: (init) => chart.select(init) };
}

/**
 * A deadlock gets room past the end of the run, to show its waits going on.
 * @param {Run} run
 */
function extentOf({ data }) {
  return data.deadlock.length ? Math.max(data.wall_ns, CLOSEST) * 1.25 : data.wall_ns;
}

/**
 * Adds a run's rows, and returns what draws its lines over them.
 * @param {Run} run
 * @param {Row[]} rows
 * @returns {(pen: Pen) => void}
 */
function addLanes(run, rows) {
  /** @type {Map<Thread, Box[][]>} */
  const lanes = new Map(run.threads.map((thread) => [thread, []]));
  const add = (/** @type {Thread} */ thread, /** @type {number} */ depth, /** @type {Box} */ box) => {
    ((lanes.get(thread) ?? [])[depth] ??= []).push(box);
  };
  for (const init of run.classes) {
    add(init.thread, init.depth, {
      start: init.start,
      end: init.start + init.inclusive,
      look: init.reason === "use" ? "class" : "super",
      init,
    });
  }
  const onPath = new Set(run.data.path.map(([thread]) => run.threads[thread]));
  const busy = new Set(run.threads.filter((thread) => lanes.get(thread)?.length || onPath.has(thread)));
  for (const span of run.spans) if (span.kind !== "sleep" && !span.thread.isIdle) busy.add(span.thread);
  // A wait's arrow needs the lane of the thread that ended it.
  const linked = run.spans.filter((span) => span.holder && !span.thread.isIdle);
  const holders = new Set(linked.map((span) => span.holder));
  const idle = run.threads.filter((thread) => thread.isIdle && !holders.has(thread));
  const folded = new Set(idle.length > 1 ? idle : []);
  const isStuck = (/** @type {Span} */ span) => isWait(span) && span.thread.stuckSince === span.start;
  const endOf = (/** @type {Span} */ span) => (isStuck(span) ? extentOf(run) : span.end);
  const depthOf = (/** @type {Span} */ span) => (span.within ? span.within.depth + 1 : 0);
  for (const span of run.spans.filter((span) => busy.has(span.thread))) {
    const named =
      span.kind === "load" || span.kind === "class" ? run.byName.get(span.subject ?? "") : undefined;
    const look = isWait(span) ? "wait" : span.kind === "load" ? "load" : "sleep";
    add(span.thread, depthOf(span), {
      start: span.start,
      end: endOf(span),
      look,
      init: named ?? span.within,
      span,
    });
  }

  if (rows.length) rows.push({ boxes: [] });
  const first = rows.length;
  if (run.data.marks.length || run.label) rows.push({ boxes: [], title: run.label.toUpperCase() });
  /** @type {Map<Thread | undefined, number>} */
  const headers = new Map();
  for (const [thread, levels] of [...lanes].filter(([thread]) => !folded.has(thread))) {
    headers.set(thread, rows.length);
    const life = {
      start: thread.start,
      end: thread.end,
      look: /** @type {const} */ ("band"),
      init: undefined,
      label: `The thread ${thread.name}`,
    };
    rows.push({
      boxes: [life],
      title: thread.name + (thread.stuckSince === undefined ? "" : " (deadlocked)"),
    });
    for (const boxes of levels)
      rows.push({ boxes: (boxes ?? []).sort((a, b) => a.start - b.start || a.end - b.end) });
  }
  if (folded.size) {
    const names = idle.slice(0, IDLE_NAMED).map((thread) => thread.name);
    const title = `${folded.size} idle threads`;
    const [start, end] = [
      -largest(idle, (thread) => -thread.start, -Infinity),
      largest(idle, (thread) => thread.end),
    ];
    const label = `${title}: ${names.join(", ")}${idle.length > names.length ? " and more" : ""}`;
    rows.push({ boxes: [{ start, end, look: "band", init: undefined, label }], title, holds: folded });
    for (const thread of idle) headers.set(thread, rows.length - 1);
  }
  const last = rows.length;
  const header = (/** @type {Thread | undefined} */ thread) => headers.get(thread) ?? first;

  return (pen) => {
    const { context, x, y, colour } = pen;
    [context.strokeStyle, context.lineWidth] = [colour("ink"), 1];
    context.fillStyle = colour("ink");
    run.data.path.forEach(([thread, start, end], leg) => {
      const level = y(header(run.threads[thread]) + 1) - 3.5;
      context.fillRect(x(start), level, x(end) - x(start), 2.5);
      const next = run.data.path[leg + 1];
      if (next) context.fillRect(x(end) - 0.5, level, 1, y(header(run.threads[next[0]]) + 1) - 3.5 - level);
    });
    for (const span of linked) {
      if (x(endOf(span)) - x(span.start) < 4) continue;
      const held = span.kind === "class" ? run.byName.get(span.subject ?? "") : undefined;
      const from = header(span.holder) + (held ? held.depth + 1 : 0);
      // Apart from the arrow of the wait that closes the cycle.
      const at = x(span.end) - (isStuck(span) && span.start < span.end ? 12 : 1);
      arrow(pen, at, y(from) + ROW / 2, y(header(span.thread) + 1 + depthOf(span)) + ROW / 2);
    }
    paintMarks(pen, run.data.marks, first, last);
  };
}

/**
 * @param {Pen} pen
 * @param {number} at
 * @param {number} from
 * @param {number} to
 */
function arrow({ context, colour }, at, from, to) {
  const back = to > from ? -7 : 7;
  context.fillStyle = colour("alarm");
  context.fillRect(at - 0.75, from, 1.5, to - from + back);
  context.beginPath();
  context.arc(at, from, 2.5, 0, 2 * Math.PI);
  context.moveTo(at, to);
  context.lineTo(at - 4, to + back);
  context.lineTo(at + 4, to + back);
  context.fill();
}

/**
 * @param {Pen} pen
 * @param {RunData["marks"]} marks
 * @param {number} first
 * @param {number} last
 */
function paintMarks({ context, x, y, colour, width, height }, marks, first, last) {
  let free = 0;
  context.setLineDash([4, 3]);
  [context.strokeStyle, context.fillStyle, context.lineWidth] = [colour("accent"), colour("accent"), 1.5];
  for (const [name, at] of marks.filter(([, at]) => x(at) >= 0 && x(at) <= width + 1)) {
    const line = Math.min(x(at), width - 1);
    context.beginPath();
    context.moveTo(line, Math.max(y(first), 0));
    context.lineTo(line, Math.min(y(last), height));
    context.stroke();
    const length = context.measureText(name).width;
    const left = line + length + 5 > width ? line - length - 5 : line + 5;
    if (left < free) continue;
    context.fillText(name, left, y(first) + ROW / 2);
    free = left + length + 5;
  }
  context.setLineDash([]);
}
