// The trigger tree. A box is as wide as the self time in and under it, so nothing counts twice and waits take no room.

/**
 * @param {Select} select
 * @returns {ChartView}
 */
function icicle(select) {
  const chart = new Chart(find("#icicle"), "Trigger tree", select, [
    ...LAYERS,
    ["super", "as a supertype"],
    ["own", "self time of the class above"],
  ]);
  return { chart, show: (run) => chart.show(treeOf(run)), select: (init) => chart.select(init) };
}

/**
 * @param {Run} run
 * @returns {Scene}
 */
function treeOf(run) {
  /** @type {Map<Init | Thread, number>} */
  const weights = new Map();
  const weight = (/** @type {Init | Thread} */ node) => weights.get(node) ?? 0;
  /** @type {Map<Thread, Init[]>} */
  const roots = new Map(run.threads.map((thread) => [thread, []]));
  for (const init of run.classes.toReversed()) {
    const above = init.parent ?? init.thread;
    weights.set(init, weight(init) + init.self);
    weights.set(above, weight(above) + weight(init));
    if (!init.parent) roots.get(init.thread)?.push(init);
  }

  /**
   * @param {Init[]} siblings
   * @param {number} start
   * @param {Box[]} row
   */
  const place = (siblings, start, row) => {
    for (const init of siblings.toSorted((a, b) => weight(b) - weight(a))) {
      row.push({
        start,
        end: (start += weight(init)),
        look: init.reason === "use" ? "class" : "super",
        init,
      });
    }
  };
  /** @type {Box[][]} */
  const rows = [[], []];
  let extent = 0;
  for (const thread of run.threads.filter(weight).sort((a, b) => weight(b) - weight(a))) {
    place(roots.get(thread) ?? [], extent, rows[1]);
    rows[0].push({
      start: extent,
      end: (extent += weight(thread)),
      look: "band",
      init: undefined,
      label: `The thread ${thread.name}`,
    });
  }
  for (let above = rows[1]; above.length; above = rows[rows.length - 1]) {
    /** @type {Box[]} */
    const row = [];
    for (const { init, look, start, end } of above) {
      if (!init || look === "own") continue;
      place(init.children, start, row);
      if (init.self) row.push({ start: end - init.self, end, look: "own", init });
    }
    rows.push(row);
  }
  return { rows: rows.slice(0, -1).map((boxes) => ({ boxes })), extent };
}
