// What each term means, said wherever it stands.

/** @type {Record<string, string | undefined>} */
const TERMS = {
  inclusive:
    "From the moment a thread claims the class until it is initialized, with all that happens inside. Summed over classes, it counts nested time again.",
  exclusive:
    "Inclusive time less that of the superclass and interfaces. Summed, it still counts triggered classes and waits again.",
  self: "The class's own time, without supertypes, triggered classes and waits. Only this one adds up without counting anything twice.",
  "less supers": "Initializing its superclass and its interfaces with default methods, or waiting for them.",
  "less triggered": "The inclusive time of the classes that its initializer was the first to use.",
  "less blocked": "Waiting for another thread: for a class, a lock, a join or a signal.",
  "of which loading":
    "The part of its self time that went into loading and linking, mostly of other classes.",
  "critical path":
    "The chain of threads that the end of startup waited for. Only time on it can be saved, unless threads compete for cores.",
  "on the critical path": "The part of its self time that the end of startup waited for.",
  "load cost":
    "Finding, parsing and linking this class itself. Whoever needs it first pays, outside its inclusive time.",
  "claimed at": "When a thread took on its initialization, counted from the start of the run.",
  boot: "All that the JVM does before it turns to the program.",
  loading: "Finding, parsing, verifying and linking classes.",
  initializers: "The code of static initializers, without their loading and waiting.",
  "other code": "Code that runs in no static initializer, such as main and what it calls.",
  waiting: "Time on no core. In the timeline, a box with an arrow is a wait for another thread.",
  sleep: "Time on no core that is no known wait for another thread. Point at it for its cause.",
  application: "Your own code. The flag --own says which that is.",
  library: "A dependency's code.",
  platform: "The JDK's code, or Android's.",
  "as a supertype": "Initialized because a subclass was, before that one's own initializer.",
  read: "Startup reads this field, in a run in which every read was watched.",
  unread:
    "Startup does not read this field, or only to make other unread fields. Its line may still do what the program needs, and making it lazy may just move the work.",
  "few samples": "Under five samples, so it can be off by a fifth or more. A series of runs pools them.",
  "95% interval": "The true change lies in this range, with 95% confidence.",
};

/**
 * A word that gives its meaning on hover and on focus, if it is a term.
 * @param {string} text
 */
function term(text, key = text) {
  const meaning = TERMS[key];
  if (!meaning) return make("span", "", text);
  const element = make("span", "term", text);
  element.tabIndex = 0;
  explain(element, meaning);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {string} meaning
 */
function explain(element, meaning) {
  element.setAttribute("aria-description", meaning);
  const show = () => {
    const { left, bottom } = element.getBoundingClientRect();
    placeTip(meaning, left - 12, bottom - 10);
  };
  for (const type of ["pointerenter", "focus"]) element.addEventListener(type, show);
  const hide = () => find("#tip").textContent === meaning && placeTip("", 0, 0);
  for (const type of ["pointerleave", "blur"]) element.addEventListener(type, hide);
}

/**
 * Shows a text beside a point of the window. An empty one hides the tip.
 * @param {string} text
 * @param {number} x
 * @param {number} y
 */
function placeTip(text, x, y) {
  const tip = find("#tip");
  [tip.hidden, tip.textContent, tip.style.left] = [!text, text, "0"];
  tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${y + tip.offsetHeight + 20 > innerHeight ? y - tip.offsetHeight - 8 : y + 16}px`;
}
