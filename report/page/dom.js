// Making elements and wording numbers. Text only ever enters the page as text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(Node | string | false | undefined)[]} children
 */
function make(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} selector */
function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function button(text, action, classes = "") {
  const element = make("button", classes, text);
  element.type = "button";
  element.addEventListener("click", action);
  return element;
}

/**
 * A name that may break after each dot, and selects its class if there is one.
 * @param {string} name
 * @param {Init | undefined} init
 * @param {Select} select
 */
function classLink(name, init, select) {
  const link = init ? button("", () => select(init), "link") : make("span");
  link.append(breakable(name));
  return link;
}

/** @param {string} name */
function breakable(name) {
  const parts = document.createDocumentFragment();
  for (const part of name.split(/(?<=\.)|(?=[$(])/)) parts.append(part, make("wbr"));
  return parts;
}

/** Each click on "and N more" adds this many. */
const MORE_AT_ONCE = 1000;

/**
 * The first entries, and a button for the rest.
 * @template T
 * @param {T[]} entries
 * @param {number} shown
 * @param {(entry: T) => HTMLElement} item
 */
function foldedList(entries, shown, item) {
  const list = make("ol");
  const add = (/** @type {number} */ from, /** @type {number} */ to) => {
    list.append(...entries.slice(from, to).map((entry) => item(entry)));
    if (to >= entries.length) return;
    const open = () => {
      more.remove();
      add(to, to + MORE_AT_ONCE);
      list.children[to].querySelector("button")?.focus({ preventScroll: true });
    };
    const more = make(
      "li",
      "",
      button(`and ${(entries.length - to).toLocaleString("en")} more`, open, "link more"),
    );
    list.append(more);
  };
  add(0, shown);
  return list;
}

/**
 * @param {string} classes
 * @param {number} share
 * @param {"width" | "height"} along
 */
function bar(classes, share, along = "width") {
  const element = make("div", `bar ${classes}`);
  element.style[along] = `${100 * (share || 0)}%`;
  return element;
}

/** @param {[classes: string, text: string][]} entries */
function legend(entries) {
  return make(
    "p",
    "legend muted",
    ...entries.map(([classes, text]) =>
      make("span", "", classes && make("i", `swatch ${classes}`), term(text)),
    ),
  );
}

/** @type {[string, string][]} */
const LAYERS = [
  ["application", "application"],
  ["library", "library"],
  ["platform", "platform"],
];

/**
 * @param {number} ns
 * @returns {[name: string, ns: number]}
 */
function unitFor(ns) {
  const size = Math.abs(ns);
  return size >= 1e10
    ? ["s", 1e9]
    : size >= 1e6 || size === 0
      ? ["ms", 1e6]
      : size >= 1e3
        ? ["µs", 1e3]
        : ["ns", 1];
}

/** @param {number} ns */
function time(ns) {
  const [name, size] = unitFor(ns);
  const value = ns / size;
  return `${value.toFixed(size === 1 || ns === 0 ? 0 : Math.abs(value) >= 100 ? 1 : 2)} ${name}`;
}

/** @param {number} ns */
function signedTime(ns) {
  return (ns > 0 ? "+" : ns < 0 ? "−" : "") + time(Math.abs(ns));
}

/**
 * @param {number} low
 * @param {number} high
 */
function timeRange(low, high) {
  const [from, to] = [time(low), time(high)];
  if (from === to) return from;
  return unitFor(low)[0] === unitFor(high)[0] ? `${from.split(" ")[0]} to ${to}` : `${from} to ${to}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  return whole ? `${((100 * part) / whole).toFixed(1)}%` : "–";
}

/**
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {string} name */
function simpleName(name) {
  return name.slice(name.lastIndexOf(".") + 1);
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} value
 */
function largest(items, value, least = 0) {
  return items.reduce((most, item) => Math.max(most, value(item)), least);
}
