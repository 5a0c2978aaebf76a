// The data that src/html/data.rs writes, and the model that the page makes of it. Times are nanoseconds.

interface PageData {
  /** One run, or the runs before and after. */
  runs: RunData[];
  advice: {
    advice: Suggestion[];
    not_looked_at: string[];
    best_set: Suggestion[];
    warm_ups: Suggestion[];
    best_set_saves_min_ns: number;
    best_set_saves_max_ns: number;
  } | null;
  changes: string[];
  what_if: {
    changes: { classes: string[] }[];
    saves_min_ns: number | null;
    saves_max_ns: number | null;
  } | null;
  effect: string | null;
  diff: DiffData | null;
  diff_headline: [verdict: string, reason: string] | null;
  no_class_changed: string | null;
  alarms: [title: string, lines: string[]][];
  warnings: string[];
}

interface Listing {
  title: string;
  note: string;
  heading: string;
  rows: [name: string, ns: number][];
}

interface Suggestion {
  /** Only the advice that is Android's own has one. */
  title?: string;
  class: string | null;
  action: string;
  field: string | null;
  line: number | null;
  evidence: string;
  needs_maintainers: boolean;
  own_site: string | null;
  remedy: string;
  field_reads: { field: string; method: string }[] | null;
  saves_min_ns: number;
  saves_max_ns: number;
}

interface Delta {
  delta_ns: number;
  base_ns: number;
  head_ns: number;
  low_ns: number | null;
  high_ns: number | null;
}

interface Metric extends Delta {
  verdict: string;
  judged: boolean;
  unadjusted: Delta | null;
  base_samples_ns: number[];
  head_samples_ns: number[];
}

interface DiffData {
  verdict: string;
  base: string;
  head: string;
  exact: boolean;
  estimated: boolean;
  notes: string[];
  startup: Metric;
  self: Metric;
  classes: (Delta & { name: string; change: string })[];
}

type ClassColumn =
  | "name"
  | "source"
  | "site"
  | "reason"
  | "state"
  | "layer"
  | "thread"
  | "parent"
  | "in_startup"
  | "start"
  | "inclusive"
  | "supers"
  | "triggered"
  | "blocked"
  | "loading"
  | "load_cost"
  | "off_path";

interface RunData {
  name: string | null;
  facts: string[];
  milestone: string;
  startup_ns: number | null;
  wall_ns: number;
  startup_total: Record<
    | "initialized"
    | "failed"
    | "unfinished"
    | "inclusive_ns"
    | "exclusive_ns"
    | "self_ns"
    | "loading_ns"
    | "all_loading_ns",
    number
  >;
  initializing_ns: number;
  initializing_phrase: string;
  listings: Listing[];
  budget: { name: string; ns: number; note: string }[];
  outside: { runs: number; unexplained_ns: number; methods: Method[] } | null;
  is_shallow: boolean;
  evidence: Evidence[];
  recordings: { count: number; startup_ns: { min: number; max: number } | null } | null;
  deadlock: {
    thread: string;
    waits_for: string;
    held_by: string | null;
    kind: string;
    within: string | null;
    since_ns: number;
  }[];
  threads: [name: string, start: number, end: number, isIdle: boolean][];
  path: [thread: number, start: number, end: number][];
  marks: [name: string, at: number][];
  texts: string[];
  classes: Record<ClassColumn, number[]>;
  spans: Record<"kind" | "subject" | "thread" | "holder" | "within" | "gap" | "length", number[]>;
}

interface Sampled {
  samples: number;
  few_samples: boolean;
  causes: string[];
}

interface Method extends Sampled {
  method: string;
  time_ns: number;
}

interface InitializerLine extends Sampled {
  line: number | null;
  offset: number;
  field: string | null;
  fills: string | null;
  inclusive_ns: number;
  read: boolean | null;
  reader: string | null;
  used_for: string | null;
  calls: { method: string; inclusive_ns: number }[];
}

/** What a recording holds of a class beyond its times. */
interface Evidence {
  claim: number;
  asker: string | null;
  callers: { text: string; layer: string | null }[];
  lines: { lines: InitializerLine[]; sampled_runs: number } | null;
  failure: {
    thrown_by: string | null;
    exceptions: { exception: string; message: string | null; stack: string[] }[];
  } | null;
}

interface Run {
  data: RunData;
  /** "Before" or "After", or empty if it stands alone. */
  label: string;
  threads: Thread[];
  classes: Init[];
  byName: Map<string, Init>;
  spans: Span[];
}

interface Thread {
  name: string;
  start: number;
  end: number;
  isIdle: boolean;
  /** When it began the wait that it never leaves. */
  stuckSince: number | undefined;
}

type Times = Record<"start" | "inclusive" | "exclusive" | "self" | "loadCost", number>;

/** One class's initialization. */
interface Init extends Times {
  run: Run;
  name: string;
  source: string | undefined;
  site: string | undefined;
  reason: string;
  state: string;
  layer: string;
  thread: Thread;
  parent: Init | undefined;
  children: Init[];
  depth: number;
  inStartup: boolean;
  supers: number;
  triggered: number;
  blocked: number;
  loading: number;
  critical: number;
  evidence?: Evidence;
}

interface Span {
  /** `load`, `sleep`, or the kind of thing waited for. */
  kind: string;
  subject: string | undefined;
  thread: Thread;
  holder: Thread | undefined;
  within: Init | undefined;
  start: number;
  end: number;
}

/** A stretch of a chart's row. */
interface Box {
  start: number;
  end: number;
  look: "class" | "super" | "own" | "load" | "sleep" | "wait" | "band";
  /** What choosing it selects. */
  init: Init | undefined;
  span?: Span;
  label?: string;
}

interface Row {
  /** In order, and none overlaps another. */
  boxes: Box[];
  title?: string;
  /** The threads that are folded into it. */
  holds?: Set<Thread>;
}

/** A chart's canvas, as a decoration draws on it. */
interface Pen {
  context: CanvasRenderingContext2D;
  x(time: number): number;
  y(row: number): number;
  colour(name: string): string;
  width: number;
  height: number;
}

interface Scene {
  rows: Row[];
  extent: number;
  decorate?(pen: Pen): void;
}

type Select = (init: Init) => void;

/** A part of the page that follows the selection. */
interface View {
  show(run: Run): void;
  select(init: Init): void;
}

interface ChartView extends View {
  chart: Chart;
}

type Zoom = [from: number, to: number];

/** What the address holds. */
interface Place {
  name: string | undefined;
  side: string | undefined;
  timeline: Zoom | undefined;
  tree: Zoom | undefined;
}

/** A limit on the classes that the table lists. */
interface Filter {
  label: string;
  keeps(init: Init): boolean;
}
