// Keeps the selected class, the side and each chart's zoom in the address, so that a link shows the same view.

/** Browsers limit how often the address may change. */
const ZOOM_SETTLES_MS = 150;

class Address {
  timer = 0;
  isFollowing = false;

  /**
   * @param {() => Place} current
   * @param {(place: Place) => void} restore
   */
  constructor(current, restore) {
    this.current = current;
    this.restore = restore;
    addEventListener("popstate", () => this.follow());
  }

  /** Shows what the address says. */
  follow() {
    const keys = new URLSearchParams(location.hash.slice(1));
    const zoom = (/** @type {string} */ key) => {
      const [from, to] = (keys.get(key) ?? "").split("-").map(Number);
      return from < to && Number.isFinite(to) ? /** @type {Zoom} */ ([from, to]) : undefined;
    };
    clearTimeout(this.timer);
    this.isFollowing = true;
    const [name, side] = [keys.get("class") ?? undefined, keys.get("side") ?? undefined];
    this.restore({ name, side, timeline: zoom("timeline"), tree: zoom("tree") });
    this.isFollowing = false;
  }

  /**
   * Makes a change that Back undoes.
   * @param {() => void} change
   */
  step(change) {
    // A zoom that has not settled belongs to the view that is being left.
    if (this.timer) this.write();
    const before = this.hash();
    change();
    if (this.hash() !== before) history.pushState(null, "", this.hash());
  }

  /** Notes a change that makes no step of its own. */
  update() {
    clearTimeout(this.timer);
    this.timer = this.isFollowing ? 0 : setTimeout(() => this.write(), ZOOM_SETTLES_MS);
  }

  write() {
    clearTimeout(this.timer);
    this.timer = 0;
    history.replaceState(null, "", this.hash());
  }

  hash() {
    const { name, side, timeline, tree } = this.current();
    const [zoomed, treeZoomed] = [timeline, tree].map((zoom) => zoom?.map(Math.round).join("-"));
    const keys = Object.entries({ class: name, side, timeline: zoomed, tree: treeZoomed });
    return `#${new URLSearchParams(/** @type {string[][]} */ (keys.filter(([, value]) => value)))}`;
  }
}
