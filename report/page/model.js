// From the embedded data to linked objects.

/** @returns {Promise<PageData>} */
async function readData() {
  const holder = /** @type {HTMLScriptElement} */ (find("#data"));
  if (holder.type === "application/json") return JSON.parse(holder.text);
  const text = atob(holder.text);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * @param {RunData} data
 * @param {string} label
 */
function buildRun(data, label) {
  const { texts, classes, spans } = data;
  const stuck = new Map(data.deadlock.map((wait) => [wait.thread, wait.since_ns]));
  const threads = data.threads.map(([name, start, end, isIdle]) => ({
    name,
    start,
    end,
    isIdle,
    stuckSince: stuck.get(name),
  }));
  /** @type {Run} */
  const run = { data, label, threads, classes: [], byName: new Map(), spans: [] };

  for (let at = 0, start = 0; at < classes.name.length; at++) {
    const parent = classes.parent[at] < 0 ? undefined : run.classes[at - classes.parent[at]];
    const exclusive = classes.inclusive[at] - classes.supers[at];
    const self = exclusive - classes.triggered[at] - classes.blocked[at];
    start += classes.start[at];
    /** @type {Init} */
    const init = {
      run,
      name: texts[classes.name[at]],
      source: texts[classes.source[at]],
      site: texts[classes.site[at]],
      reason: texts[classes.reason[at]],
      state: texts[classes.state[at]],
      layer: texts[classes.layer[at]],
      thread: threads[classes.thread[at]],
      parent,
      children: [],
      depth: parent ? parent.depth + 1 : 0,
      inStartup: classes.in_startup[at] === 1,
      start,
      inclusive: classes.inclusive[at],
      supers: classes.supers[at],
      exclusive,
      triggered: classes.triggered[at],
      blocked: classes.blocked[at],
      self,
      loading: classes.loading[at],
      loadCost: classes.load_cost[at],
      critical: self - classes.off_path[at],
    };
    parent?.children.push(init);
    run.classes.push(init);
    run.byName.set(init.name, init);
  }

  for (const evidence of data.evidence) run.classes[evidence.claim].evidence = evidence;

  for (let at = 0, end = 0; at < spans.kind.length; at++) {
    const start = end + spans.gap[at];
    end = start + spans.length[at];
    run.spans.push({
      kind: texts[spans.kind[at]],
      subject: texts[spans.subject[at]],
      thread: threads[spans.thread[at]],
      holder: threads[spans.holder[at]],
      within: run.classes[spans.within[at]],
      start,
      end,
    });
  }
  // The wait that completes a deadlock has no length, and so no span.
  const named = new Map(threads.map((thread) => [thread.name, thread]));
  for (const { thread, kind, waits_for, held_by, within, since_ns } of data.deadlock) {
    if (since_ns < data.wall_ns) continue;
    const parties = { thread: /** @type {Thread} */ (named.get(thread)), holder: named.get(held_by ?? "") };
    run.spans.push({
      kind,
      subject: waits_for,
      ...parties,
      within: run.byName.get(within ?? ""),
      start: since_ns,
      end: since_ns,
    });
  }
  return run;
}

/** @param {Span} span */
function isWait(span) {
  return span.kind !== "load" && span.kind !== "sleep";
}

/** @param {Span} span */
function describeSpan(span) {
  if (span.kind === "sleep") return `Sleep: ${span.subject ?? "no known cause"}`;
  if (span.kind === "load") return span.subject ? `Loading ${span.subject}` : "Loading";
  if (span.kind === "turn") return "Held back by the schedule";
  const verb = span.thread.stuckSince === span.start ? "Deadlock: waits for" : "Waits for";
  const holder =
    span.holder && span.kind !== "thread"
      ? `, ${span.kind === "event" ? "signalled" : "held"} by ${span.holder.name}`
      : "";
  return `${verb} ${span.kind === "class" ? "" : `the ${span.kind} `}${span.subject}${holder}`;
}
