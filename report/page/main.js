// Wires the views to one selection.

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    find("#theme").textContent = dark ? "Light theme" : "Dark theme";
    document.dispatchEvent(new Event("themechange"));
  };
  system.addEventListener("change", () => apply(system.matches));
  find("#theme").addEventListener("click", () => apply(document.documentElement.dataset.theme !== "dark"));
  apply(system.matches);
}

/** @param {Run} run */
function heaviest(run) {
  const inStartup = run.classes.filter((init) => init.inStartup);
  const weight = (/** @type {Init} */ init) => (run.data.initializing_ns ? init.critical : init.self);
  const most = largest(inStartup, weight);
  return inStartup.find((init) => weight(init) === most);
}

async function start() {
  followTheme();
  const data = await readData();
  const runs = data.runs.map((run, side) =>
    buildRun(run, data.runs.length > 1 ? ["Before", "After"][side] : ""),
  );
  let shown = runs[runs.length - 1];
  /** @type {Init | undefined} */
  let selected;

  /** @param {Run} run */
  function show(run) {
    shown = run;
    sides.forEach((side, position) => (side.ariaPressed = String(runs[position] === run)));
    for (const view of views) view.show(run);
  }

  /**
   * The class may be of the other run, if the one that is shown lacks it.
   * @type {Select}
   */
  function mark(init) {
    selected = init;
    for (const view of views) view.select(init);
  }

  /** @type {Select} */
  function browse(init) {
    if (init.run !== shown) show(init.run);
    mark(init);
    address.update();
  }

  /** @type {Select} */
  const select = (init) => address.step(() => browse(init));
  const named = (/** @type {string} */ name) =>
    [shown, ...runs].map((run) => run.byName.get(name)).find(Boolean);

  /**
   * @param {Run} run
   * @param {string | undefined} name
   */
  function switchTo(run, name) {
    show(run);
    const init = named(name ?? "") ?? heaviest(run);
    if (init) mark(init);
  }

  /** @param {Place} place */
  function restore(place) {
    const changed = data.diff?.classes[0]?.name ?? data.what_if?.changes[0]?.classes[0];
    const name = place.name ?? changed ?? "";
    const side = runs.find((run) => run.label.toLowerCase() === place.side);
    switchTo(side ?? runs.findLast((run) => run.byName.has(name)) ?? runs[runs.length - 1], name);
    if (!name) lanes.chart.frame.scrollTop = 0;
    lanes.chart.zoomTo(place.timeline);
    tree.chart.zoomTo(place.tree);
  }

  const address = new Address(
    () => ({
      name: selected?.name,
      side: shown.label.toLowerCase(),
      timeline: lanes.chart.zoomed(),
      tree: tree.chart.zoomed(),
    }),
    restore,
  );
  summarize(data, runs, (init) => {
    select(init);
    find("#timeline").scrollIntoView({ block: "nearest" });
  });
  const [table, lanes, tree] = [new ClassTable(select, browse), timeline(runs, select), icicle(select)];
  const views = [lanes, tree, table, histogram((filter) => table.limit(filter)), details(runs, select)];
  const sides = runs.map((run) => button(run.label, () => address.step(() => switchTo(run, selected?.name))));
  find("#sides").append(make("span", "muted", "The tree, the table and the histogram show"), ...sides);
  find("#sides").hidden = runs.length === 1;
  find("#timeline").classList.toggle("paired", runs.length > 1);
  for (const { chart } of [lanes, tree]) chart.onZoom = () => address.update();
  address.follow();

  document.addEventListener("keydown", (event) => {
    const isTyping = event.target === table.search || event.target === table.group;
    if (isTyping || event.defaultPrevented) return;
    if (event.key !== "/") return lanes.chart.press(event);
    event.preventDefault();
    table.search.focus();
  });
  document.body.dataset.ready = "true";
}

start().catch((error) => {
  find("#facts").textContent = `This browser cannot show the report: ${error}`;
  throw error;
});
