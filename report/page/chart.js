// Rows of boxes on a canvas that zooms and pans. Only what is in view is drawn.

const ROW = 18;
const AXIS = 22;
/** The narrowest view, in nanoseconds. */
const CLOSEST = 20;

class Chart {
  /** @type {Scene} */
  scene = { rows: [], extent: 1 };
  from = 0;
  to = 1;
  /** @type {string | undefined} */
  selected;
  drawPending = false;
  /** @type {{ box: Box, row: number } | undefined} */
  target;
  onZoom = () => {};

  /**
   * @param {HTMLElement} card
   * @param {string} name
   * @param {Select} select
   * @param {[string, string][]} key
   */
  constructor(card, name, select, key) {
    this.onSelect = select;
    this.canvas = make("canvas");
    this.spacer = make("div", "", this.canvas);
    this.frame = make("div", "chart", this.spacer);
    this.frame.tabIndex = 0;
    this.frame.role = "group";
    this.frame.ariaLabel = `${name}. Plus and minus zoom, left and right pan, F finds the selected class, 0 shows all.`;
    this.range = make("span", "muted range");
    const [zoomIn, zoomOut] = [button("+", () => this.zoom(0.5)), button("−", () => this.zoom(2))];
    [zoomIn.ariaLabel, zoomOut.ariaLabel] = ["Zoom in", "Zoom out"];
    card.firstElementChild?.append(
      this.range,
      zoomOut,
      zoomIn,
      button("Selected", () => this.showSelected()),
      button("All", () => this.view(0, this.scene.extent)),
    );
    card.append(this.frame, legend(key));
    this.listen();
  }

  /** @param {Scene} scene */
  show(scene) {
    this.scene = { ...scene, extent: Math.max(scene.extent, CLOSEST) };
    this.spacer.style.height = `${AXIS + scene.rows.length * ROW + 4}px`;
    this.view(0, this.scene.extent);
  }

  /**
   * Outlines a class, and brings it into view.
   * @param {Init} init
   */
  select(init) {
    this.selected = init.name;
    this.target = undefined;
    for (const [row, { boxes, holds }] of this.scene.rows.entries()) {
      const box = holds?.has(init.thread)
        ? { ...boxes[0], start: init.start, end: init.start + init.inclusive }
        : boxes.find((box) => box.init === init && (box.look === "class" || box.look === "super"));
      if (!box) continue;
      this.target = { box, row };
      this.scrollTo(row);
      const half = (this.to - this.from) / 2;
      if (box.end < this.from || box.start > this.to) this.view(box.start - half, box.start + half);
      break;
    }
    this.redraw();
  }

  /** @param {number} row */
  scrollTo(row) {
    const top = row * ROW - this.frame.scrollTop;
    if (top < 0 || top > this.frame.clientHeight - AXIS - ROW)
      this.frame.scrollTop = row * ROW - this.frame.clientHeight / 2;
  }

  showSelected() {
    if (!this.target) return;
    this.scrollTo(this.target.row);
    this.focus(this.target.box);
  }

  /** @param {Box | undefined} box */
  focus(box) {
    if (box) this.view(box.start - (box.end - box.start) / 20, box.end + (box.end - box.start) / 20);
  }

  /** @returns {Zoom | undefined} */
  zoomed() {
    return this.to - this.from < this.scene.extent ? [this.from, this.to] : undefined;
  }

  /** @param {Zoom | undefined} zoom */
  zoomTo(zoom) {
    this.view(...(zoom ?? [0, this.scene.extent]));
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  view(from, to) {
    const length = Math.min(Math.max(to - from, CLOSEST), this.scene.extent);
    this.from = Math.max(0, Math.min(from, this.scene.extent - length));
    this.to = this.from + length;
    this.range.textContent =
      length < this.scene.extent
        ? `${time(length)} from ${time(this.from)}`
        : "Ctrl + wheel zooms, dragging pans";
    this.onZoom();
    this.redraw();
  }

  /** @param {number} factor */
  zoom(factor, around = this.anchor()) {
    this.view(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  /** The selected class if it is in view, so that zooming in keeps it there. */
  anchor() {
    const middle = this.target ? (this.target.box.start + this.target.box.end) / 2 : -1;
    return middle >= this.from && middle <= this.to ? middle : (this.from + this.to) / 2;
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.view(this.from + pixels * this.perPixel(), this.to + pixels * this.perPixel());
  }

  perPixel() {
    return (this.to - this.from) / this.frame.clientWidth;
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const boxes =
      offsetY < AXIS
        ? []
        : (this.scene.rows[Math.floor((offsetY - AXIS + this.frame.scrollTop) / ROW)]?.boxes ?? []);
    const at = this.from + offsetX * this.perPixel();
    const next = firstEndingAfter(boxes, at);
    const distance = (/** @type {Box} */ box) => Math.max(box.start - at, at - box.end, 0);
    return [boxes[next], boxes[next - 1]]
      .filter((box) => box && distance(box) <= 2 * this.perPixel())
      .sort((a, b) => distance(a) - distance(b))[0];
  }

  listen() {
    const { canvas, frame } = this;
    let dragged = 0;
    new ResizeObserver(() => this.redraw()).observe(frame);
    document.addEventListener("themechange", () => this.redraw());
    frame.addEventListener("scroll", () => this.redraw());
    canvas.addEventListener("pointerdown", (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const dragging = canvas.hasPointerCapture(event.pointerId);
      showTip(dragging ? undefined : this.boxAt(event), event);
      if (!dragging) return;
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      frame.scrollTop -= event.movementY;
      this.pan(-event.movementX);
    });
    canvas.addEventListener("pointerleave", (event) => showTip(undefined, event));
    canvas.addEventListener("click", (event) => {
      const init = dragged < 5 && this.boxAt(event)?.init;
      if (init) this.onSelect(init);
    });
    canvas.addEventListener("dblclick", (event) => this.focus(this.boxAt(event)));
    canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey)
        this.zoom(Math.exp(event.deltaY / 200), this.from + event.offsetX * this.perPixel());
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else return;
      event.preventDefault();
    });
    frame.addEventListener("keydown", (event) => this.press(event));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    if (["+", "=", "w"].includes(key)) this.zoom(0.5);
    else if (["-", "s"].includes(key)) this.zoom(2);
    else if (["arrowleft", "a"].includes(key)) this.pan(-this.frame.clientWidth / 5);
    else if (["arrowright", "d"].includes(key)) this.pan(this.frame.clientWidth / 5);
    else if (key === "f") this.showSelected();
    else if (key === "0") this.zoomTo(undefined);
    else return;
    event.preventDefault();
  }

  redraw() {
    if (this.drawPending) return;
    this.drawPending = true;
    requestAnimationFrame(() => {
      this.drawPending = false;
      paint(this);
    });
  }
}

/**
 * @param {Box[]} boxes
 * @param {number} at
 */
function firstEndingAfter(boxes, at) {
  let [low, high] = [0, boxes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (boxes[middle].end < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @param {Box | undefined} box
 * @param {MouseEvent} event
 */
function showTip(box, { clientX, clientY }) {
  if (!box) return placeTip("", 0, 0);
  const { init, span } = box;
  const role =
    init?.reason === "use" ? "" : `, as ${init?.reason === "interface" ? "an interface" : "a superclass"}`;
  const text =
    init && !span
      ? `${init.name}${role}\nself ${time(init.self)}, exclusive ${time(init.exclusive)}, inclusive ${time(init.inclusive)}`
      : `${span ? describeSpan(span) : box.label}\n${time((span ?? box).end - box.start)}`;
  placeTip(text, clientX, clientY);
}
