// How many classes have each self time, and how much of the total they make up.

/** The lower edges of the bins: 0, then 1, 3, 10, 30... microseconds. */
const EDGES = [0, ...Array.from({ length: 32 }, (_, bin) => (bin % 2 ? 3 : 1) * 10 ** (3 + (bin >> 1)))];

/** @param {Init} init */
function binOf(init) {
  return EDGES.findIndex((edge) => edge > init.self) - 1;
}

/**
 * @param {(filter: Filter) => void} limit
 * @returns {View}
 */
function histogram(limit) {
  const edge = (/** @type {number} */ bin) => time(EDGES[bin]).replace(/\.0+ /, " ").replace(/^0 ms/, "0");
  /** @type {HTMLElement[]} */
  let columns = [];
  return {
    show(run) {
      const bins = EDGES.map(() => ({ classes: 0, self: 0 }));
      for (const init of run.classes) {
        const bin = bins[binOf(init)];
        [bin.classes, bin.self] = [bin.classes + 1, bin.self + init.self];
      }
      const [most, longest] = [largest(bins, (bin) => bin.classes), largest(bins, (bin) => bin.self)];
      const used = bins.slice(0, Math.max(6, bins.findLastIndex((bin) => bin.classes) + 1));
      columns = used.map(({ classes, self }, bin) => {
        const label = `${edge(bin)} to ${edge(bin + 1)}`;
        const column = button("", () => limit({ label, keeps: (init) => binOf(init) === bin }));
        column.ariaLabel = `${label}: ${counted(classes, "class")}, ${time(self)}`;
        column.disabled = classes === 0;
        column.hidden =
          bin <
          Math.min(
            bins.findIndex((bin) => bin.classes),
            used.length - 6,
          );
        column.append(
          make(
            "div",
            "column",
            classes > 0 && classes.toLocaleString("en"),
            bar("exclusive", (0.78 * classes) / most, "height"),
          ),
          make("div", "column", classes > 0 && time(self), bar("self", (0.78 * self) / longest, "height")),
          make("span", "edge", edge(bin)),
        );
        return column;
      });
      find("#bins").replaceChildren(
        make("div", "muted", make("span", "", "classes"), make("span", "", "their sum")),
        ...columns,
      );
    },
    select(init) {
      columns.forEach((column, bin) => column.classList.toggle("holds", bin === binOf(init)));
    },
  };
}
