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

async function start() {
  followTheme();
  const data = await readData();
  const runs = data.runs.map((run, side) =>
    buildRun(run, data.runs.length > 1 ? ["Before", "After"][side] : ""),
  );
  /** @type {Run | undefined} */
  let shown;
  /** @type {Init | undefined} */
  let selected;

  /** @param {Run} run */
  function show(run) {
    shown = run;
    sides.forEach((side, position) => (side.ariaPressed = String(runs[position] === run)));
    for (const view of views) view.show(run);
  }

  /** @type {Select} */
  function select(init) {
    if (init.run !== shown) show(init.run);
    selected = init;
    for (const view of views) view.select(init);
  }

  /** @param {Run} run */
  function switchTo(run) {
    show(run);
    const inStartup = run.classes.filter((init) => init.inStartup);
    const weight = (/** @type {Init} */ init) => (run.data.initializing_ns ? init.critical : init.self);
    const most = largest(inStartup, weight);
    const init =
      (selected && run.byName.get(selected.name)) ?? inStartup.find((init) => weight(init) === most);
    if (init) select(init);
  }

  summarize(data, runs, (init) => {
    select(init);
    find("#timeline").scrollIntoView({ block: "nearest" });
  });
  const table = new ClassTable(select);
  const views = [
    timeline(runs, select),
    icicle(select),
    table,
    histogram((filter) => table.limit(filter)),
    details(select),
  ];
  const sides = runs.map((run) => button(run.label, () => switchTo(run)));
  find("#sides").append(make("span", "muted", "The tree, the table and the histogram show"), ...sides);
  find("#sides").hidden = runs.length === 1;
  find("#timeline").classList.toggle("paired", runs.length > 1);
  const changed = data.diff?.classes[0]?.name ?? "";
  selected = runs[runs.length - 1].byName.get(changed) ?? runs[0].byName.get(changed);
  switchTo(selected?.run ?? runs[runs.length - 1]);
  find("#timeline .chart").scrollTop = 0;

  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === table.search) return;
    event.preventDefault();
    table.search.focus();
  });
  document.body.dataset.ready = "true";
}

start().catch((error) => {
  find("#facts").textContent = `This browser cannot show the report: ${error}`;
  throw error;
});
