// Draws a chart.

/** @param {Chart} chart */
function paint(chart) {
  const { canvas, frame, scene } = chart;
  const [width, height, scrolled] = [frame.clientWidth, frame.clientHeight, frame.scrollTop];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  [canvas.style.width, canvas.style.height] = [`${width}px`, `${height}px`];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11.5px system-ui, sans-serif";
  context.textBaseline = "middle";

  const style = getComputedStyle(canvas);
  /** @type {Record<string, string>} */
  const colours = {};
  const perPixel = chart.perPixel();
  /** @type {Pen} */
  const pen = {
    context,
    width,
    height,
    x: (at) => Math.max(-10, Math.min(width + 10, (at - chart.from) / perPixel)),
    y: (row) => AXIS + row * ROW - scrolled,
    colour: (name) => (colours[name] ??= style.getPropertyValue(`--${name}`)),
  };

  const ticks = ticksBetween(chart.from, chart.to, width);
  context.fillStyle = pen.colour("band");
  for (const [at] of ticks) context.fillRect(Math.round(pen.x(at)), 0, 1, height);
  const hatch = hatching(pen);
  for (let row = Math.floor(scrolled / ROW); row < scene.rows.length && pen.y(row) < height; row++) {
    paintRow(pen, chart, row, hatch);
  }
  scene.decorate?.(pen);

  context.fillStyle = pen.colour("card");
  context.fillRect(0, 0, width, AXIS - 1);
  context.fillStyle = pen.colour("muted");
  for (const [at, label] of ticks) {
    context.fillRect(Math.round(pen.x(at)), AXIS - 14, 1, 13);
    if (pen.x(at) + context.measureText(label).width + 4 < width)
      context.fillText(label, pen.x(at) + 4, AXIS / 2);
  }
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} width
 * @returns {[at: number, label: string][]}
 */
function ticksBetween(from, to, width) {
  const least = Math.max(1, ((to - from) * 90) / Math.max(width, 1));
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((multiple) => multiple * decade >= least) ?? 10);
  const [unit, size] = unitFor(to);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  const first = Math.ceil(from / step);
  const times = Array.from({ length: Math.floor(to / step) - first + 1 }, (_, tick) => (first + tick) * step);
  return times.map((at) => [at, `${(at / size).toFixed(decimals)} ${unit}`]);
}

/** @param {Pen} pen */
function hatching({ context, colour }) {
  const tile = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(5, 5).getContext("2d"));
  tile.fillStyle = colour("hatch");
  for (let at = 0; at < 5; at++) tile.fillRect(at, 4 - at, 1, 1);
  return /** @type {CanvasPattern} */ (context.createPattern(tile.canvas, "repeat"));
}

/**
 * @param {Pen} pen
 * @param {Chart} chart
 * @param {number} row
 * @param {CanvasPattern} hatch
 */
function paintRow(pen, chart, row, hatch) {
  const { context, x } = pen;
  const { boxes, title } = chart.scene.rows[row];
  const top = pen.y(row);
  /** @type {Box | undefined} */
  let chosen;
  // Boxes narrower than a pixel share it. The longest gives the colour, and all together how strong that is.
  /** @type {Box | undefined} */
  let longest;
  let [pixel, cover] = [0, 0];
  const flush = () => {
    if (longest) paintBox(pen, longest, pixel, 1, top, Math.min(1, 0.3 + cover));
    [longest, cover] = [undefined, 0];
  };
  for (let at = firstEndingAfter(boxes, chart.from); at < boxes.length && boxes[at].start <= chart.to; at++) {
    const box = boxes[at];
    const left = x(box.start);
    const width = x(box.end) - left;
    if (box.init?.name === chart.selected && box.init && !box.span && box.look !== "own") chosen = box;
    if (width >= 1.5 || Math.floor(left) !== pixel) flush();
    if (width < 1.5) {
      [pixel, cover] = [Math.floor(left), cover + width];
      if (!longest || box.end - box.start > longest.end - longest.start) longest = box;
      continue;
    }
    paintBox(pen, box, left, width > 3 ? width - 1 : width, top, 1);
    if (box.look === "super") {
      context.fillStyle = hatch;
      context.fillRect(left, top, width - 1, ROW - 1);
    }
    if (width > 30 && !title) paintLabel(pen, box, Math.max(left, 0), Math.min(left + width, pen.width), top);
  }
  flush();
  if (title) {
    context.fillStyle = pen.colour("ink");
    context.font = `600 ${context.font}`;
    context.fillText(title, 6, top + ROW / 2);
    context.font = context.font.replace("600 ", "");
  }
  if (chosen) {
    [context.strokeStyle, context.lineWidth] = [pen.colour("ink"), 2];
    context.strokeRect(x(chosen.start) - 0.5, top, Math.max(3, x(chosen.end) - x(chosen.start)), ROW - 1);
  }
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {number} left
 * @param {number} width
 * @param {number} top
 * @param {number} strength
 */
function paintBox({ context, colour }, { look, init }, left, width, top, strength) {
  const [fill, height, opacity] =
    look === "load"
      ? ["load", 7, 1]
      : look === "sleep"
        ? ["muted", 1, 1]
        : look === "wait"
          ? ["alarm", ROW - 1, width > 2 ? 0.1 : 1]
          : look === "band" || !init
            ? ["line", ROW - 1, 0.6]
            : [init.layer, ROW - 1, look === "own" ? 0.45 : 1];
  [context.fillStyle, context.globalAlpha] = [colour(fill), strength * opacity];
  context.fillRect(left, top + (ROW - 1 - height) / 2, width, height);
  context.globalAlpha = 1;
  if (look === "wait" && width > 2) {
    [context.strokeStyle, context.lineWidth] = [colour("alarm"), 1];
    context.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
  }
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {number} left
 * @param {number} right
 * @param {number} top
 */
function paintLabel({ context, colour }, { look, init, span, label }, left, right, top) {
  const room = right - left - 8;
  const fits = (/** @type {string} */ text) => context.measureText(text).width <= room;
  const state = init?.state === "initialized" ? "" : ` (${init?.state})`;
  const choices = span
    ? look === "wait"
      ? [describeSpan(span), simpleName(span.subject ?? "")]
      : []
    : look === "own"
      ? [`self ${time(init?.self ?? 0)}`, "self"]
      : init
        ? [init.name + state, simpleName(init.name) + state]
        : [label ?? ""];
  let text = choices.find(fits) ?? choices.at(-1)?.slice(0, room / 4);
  if (!text) return;
  while (!choices.includes(text) && text.length > 1 && !fits(`${text}…`)) text = text.slice(0, -1);
  context.fillStyle = colour("ink");
  context.fillText(choices.includes(text) ? text : `${text}…`, left + 4, top + ROW / 2);
}
