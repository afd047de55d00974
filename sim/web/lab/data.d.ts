// The JSON that sim/lab reads and writes. Numeric times are in nanoseconds.

export interface Drop {
  iteration: number;
  vector?: string;
  from: number;
  to: number;
}

/** `at` and `for` are durations with a unit, such as "100ns". */
export interface Cut {
  from: number;
  to: number;
  at: string;
  for?: string;
}

export interface PanelOverrides {
  /** Index into the lesson's `algorithms`. */
  entry: number;
  kind?: string;
  rule?: string;
  step?: string;
  recovery?: string;
}

/** The request body: a lesson, and the user's changes to its scenario. */
export interface Overrides {
  lesson: number;
  graph?: { kind: string; agents: number };
  noise?: number;
  heterogeneity?: number;
  latency?: { median: string; jitter: number };
  loss?: number;
  compute?: string;
  sync?: string;
  iterations?: number;
  seed?: number;
  panels?: PanelOverrides[];
  drops?: Drop[];
  cuts?: Cut[];
  stragglers?: number[];
}

/** The values that were simulated, with times in milliseconds; null if a slider cannot show one. */
export interface Controls {
  topologyKind: string;
  agents: number;
  noise: number;
  heterogeneity: number | null;
  latency: number | null;
  jitter: number;
  loss: number | null;
  compute: number | null;
  sync: string;
  iterations: number | null;
  seed: number;
  stragglers: number[];
  drops: Drop[];
}

/** The first two components of a vector, each with one value per iteration. */
type Trajectory = EncodedValues[];

export interface RunData {
  label: string;
  name: string;
  step: string;
  recovery: string;
  update: string;
  /** The rule in YAML; empty for an asynchronous method. */
  rule: string;
  tracker: string;
  status: "finished" | "reached" | "diverged" | "blew up" | "stalled";
  warnings: string[];
  endTime: number;
  time: EncodedValues;
  rounds: EncodedValues;
  error: EncodedValues;
  meanX: Trajectory;
  meanTracker: Trajectory;
  meanTracked: Trajectory;
  roundEndTimes: EncodedValues;
  agents: {
    x: Trajectory;
    tracker: Trajectory;
    iterationEndTimes: EncodedValues;
    spans: Record<"kind" | "start" | "end" | "source" | "peer", EncodedValues>;
  }[];
  messages: Record<
    "from" | "to" | "start" | "arrival" | "status" | "attempt" | "iteration" | "source",
    EncodedValues
  >;
  /** The rule lines and variable names that the `source` of a span or message refers to. */
  sources: { lines: number[]; names: string[] }[];
}

export interface Graph {
  /** In the unit square. */
  positions: [number, number][];
  names: string[];
  edges: [number, number][];
  directed: boolean;
  lambda: number;
}

export interface CostGrid {
  origin: number[];
  sideLength: number;
  samplesPerSide: number;
  globalCost: EncodedValues;
  localCosts: EncodedValues[];
  optimum: number[];
  localOptima: number[][];
}

export interface Replay {
  name: string;
  scenario: string;
  /** Of all the lesson's algorithms, including those that no panel shows. */
  algorithmLabels: string[];
  controls: Controls;
  metric: string;
  target?: number;
  warnings: string[];
  dimension: number;
  graph: Graph;
  costGrid?: CostGrid;
  runs: RunData[];
}

export interface LabConfig extends SeriesStyles {
  lessons: { title: string; question: string; exercise: string; answer: string }[];
  hasUserScenario: boolean;
  topologyKinds: string[];
  algorithms: string[];
  recoveryPolicies: string[];
  /** Present only in a saved replay. */
  recorded?: { overrides: Overrides; replay: Replay };
}
