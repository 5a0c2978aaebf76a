// The table of classes or groups. Only the rows in view exist.

/** @typedef {Times & { name: string, detail: string, classes: number, init?: Init }} Line */
/** @typedef {keyof Times | "name" | "detail"} SortKey */

const LINE = 26;
const LINES_DRAWN = 24;

/** @type {Record<string, ((init: Init) => string) | undefined>} */
const GROUPS = {
  package: (init) => init.name.slice(0, Math.max(0, init.name.lastIndexOf("."))) || "(default package)",
  source: (init) => init.source ?? "(unknown source)",
  thread: (init) => init.thread.name,
};

class ClassTable {
  /** @type {Init[]} */
  classes = [];
  /** @type {Line[]} */
  lines = [];
  /** @type {SortKey} */
  sort = "self";
  descending = true;
  /** @type {Filter | undefined} */
  filter;
  /** @type {Init | undefined} */
  selected;
  /** The highlighted line. */
  cursor = -1;
  longest = 0;
  frame = find("#rows");
  search = /** @type {HTMLInputElement} */ (find("#search"));
  group = /** @type {HTMLSelectElement} */ (find("#group"));

  /**
   * @param {Select} select
   * @param {Select} browse for a class that the arrow keys pass
   */
  constructor(select, browse) {
    this.onSelect = select;
    this.search.addEventListener("input", () => this.rebuild());
    this.search.addEventListener("keydown", (event) => event.key === "Enter" && this.open(0));
    this.group.addEventListener("change", () => this.rebuild());
    find("#clear").addEventListener("click", () => this.limit(undefined));
    this.frame.addEventListener("scroll", () => this.draw());
    this.frame.addEventListener("keydown", (event) => {
      if (event.target !== this.frame) return;
      const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 14, PageUp: -14, End: Infinity, Home: -Infinity }[
        event.key
      ];
      if (step) this.moveTo(Math.max(0, Math.min(this.lines.length - 1, this.cursor + step)));
      else if (event.key !== "Enter") return;
      const passed = this.lines[this.cursor]?.init;
      if (!step) this.open(this.cursor);
      else if (passed) browse(passed);
      event.preventDefault();
    });
  }

  /** @param {Run} run */
  show(run) {
    this.classes = run.classes;
    this.rebuild();
  }

  /** @param {Init} init */
  select(init) {
    this.selected = init;
    this.moveTo(this.lineOf(init));
  }

  /**
   * Lists the classes that a filter keeps, or all again.
   * @param {Filter | undefined} filter
   */
  limit(filter) {
    this.filter = filter;
    if (filter) this.group.value = "class";
    find("#clear").hidden = !filter;
    find("#clear").textContent = `✕ ${filter?.label}`;
    this.rebuild();
  }

  /** @param {Init | undefined} init */
  lineOf(init) {
    const name = init && (GROUPS[this.group.value]?.(init) ?? init.name);
    return this.lines.findIndex((line) => line.name === name);
  }

  /** @param {number} position */
  open(position) {
    const [line, keyOf] = [this.lines[position], GROUPS[this.group.value]];
    if (line?.init) this.onSelect(line.init);
    else if (line && keyOf) this.limit({ label: line.name, keeps: (init) => keyOf(init) === line.name });
  }

  /** @param {number} position */
  moveTo(position) {
    this.cursor = position;
    const { frame } = this;
    if (position >= 0)
      frame.scrollTop = Math.min(
        position * LINE,
        Math.max(frame.scrollTop, (position + 2.3) * LINE - frame.clientHeight),
      );
    this.draw();
  }

  rebuild() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const classes = this.classes.filter((init) => {
      const text = words.length ? `${init.name} ${init.source ?? ""} ${init.thread.name}`.toLowerCase() : "";
      return words.every((word) => text.includes(word)) && (this.filter?.keeps(init) ?? true);
    });
    const keyOf = GROUPS[this.group.value];
    this.lines = keyOf
      ? grouped(classes, keyOf)
      : classes.map((init) => ({
          ...timesOf(init),
          name: init.name,
          detail: init.thread.name,
          classes: 1,
          init,
        }));
    const [key, sign] = [
      keyOf && this.sort === "detail" ? /** @type {const} */ ("classes") : this.sort,
      this.descending ? -1 : 1,
    ];
    this.lines.sort((a, b) => (a[key] < b[key] ? -sign : a[key] > b[key] ? sign : 0));
    const wanted = words.join(" ");
    const fit = (/** @type {Line} */ { name }) =>
      Number(name.toLowerCase() === wanted) + Number(`.${name}`.toLowerCase().endsWith(`.${wanted}`));
    if (wanted) this.lines.sort((a, b) => fit(b) - fit(a));
    find("#overcount").hidden = !keyOf;
    this.longest = largest(this.lines, (line) => line.inclusive);
    this.cursor = this.lineOf(this.selected);
    const self = classes.reduce((sum, init) => sum + init.self, 0);
    find("#matches").textContent = classes.length
      ? `${counted(classes.length, "class")}, ${time(self)} self`
      : "No class matches";
    this.frame.scrollTop = 0;
    this.drawHeader();
    this.draw();
  }

  drawHeader() {
    const byClass = this.group.value === "class";
    /** @type {[SortKey | "", string, number][]} */
    const columns = [
      ["name", this.group.value === "source" ? "jar" : this.group.value, 0],
      ["detail", byClass ? "thread" : "classes", 84],
      ["inclusive", "inclusive", 94],
      ["exclusive", "exclusive", 98],
      ["self", "self", 78],
      ["", "", 110],
      ["loadCost", "load cost", 82],
    ];
    const cells = columns.map(([key, title, width]) => {
      const cell = make("th", key === "name" || (key === "detail" && byClass) ? "" : "number");
      if (width) cell.style.width = `${width}px`;
      if (!key) return cell;
      const control = button(key === this.sort ? `${title} ${this.descending ? "↓" : "↑"}` : title, () => {
        this.descending = key === this.sort ? !this.descending : cell.className === "number";
        this.sort = key;
        this.rebuild();
        find("#rows th[aria-sort] button").focus();
      });
      if (["inclusive", "exclusive", "self"].includes(key)) control.prepend(make("i", `swatch ${key}`));
      if (TERMS[title]) explain(control, TERMS[title]);
      if (key === this.sort) cell.ariaSort = this.descending ? "descending" : "ascending";
      cell.append(control);
      return cell;
    });
    find("#rows thead tr").replaceChildren(...cells);
  }

  draw() {
    const first = Math.max(
      0,
      Math.min(Math.floor(this.frame.scrollTop / LINE) - 3, this.lines.length - LINES_DRAWN),
    );
    const shown = this.lines.slice(first, first + LINES_DRAWN);
    const [above, below] = [first, this.lines.length - first - shown.length].map((lines) => {
      const gap = make("tr");
      gap.style.height = `${lines * LINE}px`;
      gap.ariaHidden = "true";
      return gap;
    });
    const rows = shown.map((line, offset) => {
      const { init } = line;
      const simple = init ? simpleName(line.name) : line.name;
      const note = init && (init.state !== "initialized" ? init.state : !init.inStartup && "after startup");
      const name = make(
        "div",
        "name",
        init && make("i", `swatch ${init.layer}`),
        make("span", "package", line.name.slice(0, line.name.length - simple.length)),
        make("span", "simple", simple, note && ` (${note})`),
      );
      name.title = line.name;
      const times = /** @type {const} */ (["inclusive", "exclusive", "self"]);
      const row = make(
        "tr",
        "",
        make("td", "", name),
        init ? threadCell(line.detail) : make("td", "number", line.classes.toLocaleString("en")),
        ...times.map((key) => make("td", "number", time(line[key]))),
        make("td", "", make("div", "bars", ...times.map((key) => bar(key, line[key] / this.longest)))),
        make("td", "number", line.loadCost ? time(line.loadCost) : "–"),
      );
      row.ariaSelected = String(first + offset === this.cursor);
      row.addEventListener("click", () => this.open(first + offset));
      return row;
    });
    find("#rows tbody").replaceChildren(above, ...rows, below);
  }
}

/**
 * The threads of a pool differ at the end of their names.
 * @param {string} name
 */
function threadCell(name) {
  const cell = make("td", "muted", name.length > 10 ? `${name.slice(0, 4)}…${name.slice(-4)}` : name);
  cell.title = name;
  return cell;
}

/** @param {Times} times */
function timesOf({ start, inclusive, exclusive, self, loadCost }) {
  return { start, inclusive, exclusive, self, loadCost };
}

/**
 * @param {Init[]} classes
 * @param {(init: Init) => string} keyOf
 */
function grouped(classes, keyOf) {
  /** @type {Map<string, Line>} */
  const groups = new Map();
  for (const init of classes) {
    const name = keyOf(init);
    const group = groups.get(name) ?? {
      name,
      detail: "",
      classes: 0,
      start: init.start,
      inclusive: 0,
      exclusive: 0,
      self: 0,
      loadCost: 0,
    };
    for (const key of /** @type {const} */ (["inclusive", "exclusive", "self", "loadCost"]))
      group[key] += init[key];
    group.classes += 1;
    groups.set(name, group);
  }
  return [...groups.values()];
}
