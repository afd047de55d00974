"""The workloads that features.py times. Each is BASE_SCENARIO with some --set overrides.

In an override, $n is the size, and $r is the radius at which $n random points have 20 neighbors
each. @NAME is a file of size $n from sample_files.py, and @2000/NAME is one of size 2,000.
"""

import json
import re
from dataclasses import dataclass

BASE_SCENARIO = """
topology: {kind: regular, nodes: 100, degree: 4, weights: lazy_metropolis}
network: {latency: {kind: lognormal, median: 10ms, sigma: 0.5}, compute: 10ms}
problem: {kind: quadratic, dimension: 10, noise: 0.1}
algorithms: [{kind: gt_dsgd, step: 0.01}]
stop: {iterations: 1000}
"""
WITHOUT_METRICS = ("log.metrics=[]", "log.every=1e9")


@dataclass(frozen=True)
class Workload:
    name: str
    unit: str
    size: int  # the smaller of the two measured sizes
    overrides: tuple[str, ...]
    command: str  # run, inspect, report, lab, or a mode of library.cpp


def scale_by(unit: str, name: str, size: int, *overrides: str, command: str = "run") -> Workload:
    """Returns a workload whose `overrides` use $n, which counts `unit`."""
    return Workload(name, unit, size, overrides, command)


def scale_agents(name: str, size: int, *overrides: str, command: str = "run") -> Workload:
    return scale_by("agents", name, size, "topology.nodes=$n", *overrides, command=command)


def scale_topology(name: str, size: int, keys: str, *overrides: str) -> Workload:
    return scale_by("agents", name, size, f"topology={{kind: {keys}}}", *overrides)


def set_problem(keys: str) -> str:
    return f"problem={{kind: {keys}}}"


def set_iterations(count: int | str) -> str:
    return f"stop.iterations={count}"


def set_algorithm(kind: str) -> str:
    return f"algorithms.0.kind={kind}"


def get_first_token(keys: str) -> str:
    return re.split("[,=]", keys)[0]


RULES = """aug_dgm beer centralized_sgd choco_sgd d2 diffusion diging dsgd exact_diffusion extra
gt_dsgd gt_hsgd gt_sarah gt_svrg k_gt led local_dsgd momentum_tracking multi_round_gt next nids
proxskip push_diging push_pull sgp""".split()
CUSTOM_UPDATE = ["g = grad(x)", "m = 0.9 * m + 0.1 * g", "v = 0.99 * v + 0.01 * g^2",
                 "x = mix(x - step * m / (sqrt(v) + 1e-8))"]
CUSTOM_RULE = "algorithms=" + json.dumps([{"step": 0.01, "state": {"m": 0, "v": 0},
                                           "update": "\n".join(CUSTOM_UPDATE)}])
TOPOLOGIES = ["ring", "path", "star", "exponential", "one_peer_exponential", "directed_ring",
              "regular, degree: 4", "small_world", "scale_free"]
POSITION_TOPOLOGY = "file, path: @positions.csv, radius: 1.5"
LOSS_MODELS = ["independent, probability: 2%", "gilbert_elliott, to_bad: 1%, to_good: 30%",
               "link_failure, probability: 2%"]
NETWORK_OPTIONS = ["sync=local", "bandwidth=1Mbit/s", "uplink=1Mbit/s", "overlap=true",
                   "stragglers={share: 10%, slowdown: 4}",
                   "compute={kind: exponential, mean: 10ms}",
                   "latency={kind: pareto, min: 1ms, shape: 2}"]
FAULTS = ["partition, agents: [0, 1, 2], for: 1s", "pause, agent: 0, for: 1s", "crash, agent: 0"]
COMPRESSORS = ["float32", "top_k, share: 10%", "random_k, share: 10%", "quantization, bits: 4"]
L2_REGULARIZER = "regularizer: {kind: l2, weight: 0.01}"
SYNTHETIC_PROBLEMS = {"quadratic": "quadratic, noise: 0.1", "pl_synthetic": "pl_synthetic",
                      "streamed least_squares": "least_squares",
                      "formula": "formula, cost: '(x1 - cos(i))^2 + log(1 + exp(x2 - x1)) + x2^2'"}
# The mean of this cost has one term per agent, so `loss` takes n^2 evaluations.
NONSEPARABLE_PROBLEM = "formula, cost: 'log(1 + exp(cos(i) * x)) + x^2'"
DATASET_PROBLEMS = {"logistic": f"logistic, data: @rows.libsvm, {L2_REGULARIZER}",
                    "least_squares": "least_squares, data: @rows.libsvm",
                    "softmax": f"softmax, data: @classes.libsvm, {L2_REGULARIZER}",
                    "mlp": "mlp, data: @classes.libsvm"}
DATASET_ROW_COUNTS = {"rows.libsvm": 20_000, "rows.libsvm.gz": 20_000, "rows.csv": 20_000,
                      "rows.arff": 20_000, "rows.npy": 20_000, "images.idx": 2000,
                      "cifar.bin": 500, "stl_X.bin": 50}
SETUP_ONLY = (set_iterations(1), "problem.dimension=1", *WITHOUT_METRICS)
LAMBDA_ONLY = (*SETUP_ONLY, "algorithms.0.step=1 - lambda")
MINIMAL_RUN = ("topology={kind: ring, nodes: 4}", set_iterations(10))
TEN_AGENTS = "topology.nodes=10"
TIMEOUT = "network.timeout=50ms"
STEP_SWEEP = "sweep={algorithms.0.step: {from: 0.001, to: 0.1, points: $n}}"

SCALING_WORKLOADS = [
    *(scale_agents(f"rule: {kind}", 300, set_algorithm(kind)) for kind in RULES),
    scale_agents("rule: custom", 300, CUSTOM_RULE),
    scale_by("iterations", "rule: all_reduce_sgd", 30, set_algorithm("all_reduce_sgd"),
             "topology={kind: ring, nodes: 100}", set_iterations("$n")),
    *(scale_agents(f"actor: {kind}", 100, set_algorithm(kind), set_iterations(200))
      for kind in ["r_fast", "ad_psgd"]),
    scale_by("iterations", "size: iterations", 3000, set_iterations("$n")),
    scale_by("components", "size: dimension", 1000, "problem.dimension=$n", set_iterations(100)),
    *(scale_agents(f"problem: {name}", 100, set_problem(keys))
      for name, keys in SYNTHETIC_PROBLEMS.items()),
    scale_agents("problem: formula of n terms", 20, set_problem(NONSEPARABLE_PROBLEM)),
    *(scale_by("iterations", f"problem: {name}, batch {batch}", size, TEN_AGENTS, *WITHOUT_METRICS,
               set_problem(f"{keys.replace('@', '@2000/')}, batch: {batch}"), set_iterations("$n"))
      for name, keys in DATASET_PROBLEMS.items()
      for batch, size in [("1", 3000), ("32", 300), ("full", 30)]),
    *(scale_topology(f"graph: {get_first_token(keys)}", 300, f"{keys}, nodes: $n")
      for keys in TOPOLOGIES),
    scale_topology("graph: star, engine events", 300, "star, nodes: $n", set_iterations(100),
                   "engine=events"),
    scale_topology("graph: star, uplink", 300, "star, nodes: $n", "network.uplink=1Mbit/s"),
    scale_topology("graph: star, r_fast", 300, "star, nodes: $n", set_iterations(50),
                   set_algorithm("r_fast")),
    scale_agents("network: engine events", 100, "engine=events", set_iterations(300)),
    *(scale_agents(f"network: {get_first_token(option)}", 100, f"network.{option}")
      for option in NETWORK_OPTIONS),
    *(scale_agents(f"loss: {get_first_token(keys)}", 100, f"network.loss={{kind: {keys}}}", TIMEOUT)
      for keys in LOSS_MODELS),
    scale_agents("loss: packets", 100, "network.loss=1%", "network.mtu=30B", TIMEOUT),
    *(scale_agents(f"recovery: {policy}", 100, "network.loss=2%", f"network.recovery={policy}",
                   TIMEOUT) for policy in ["running_sum", "own", "stale", "zero"]),
    *(scale_agents(f"fault: {get_first_token(keys)}", 100,
                   f"network.faults=[{{kind: {keys}, at: 2s}}]", TIMEOUT) for keys in FAULTS),
    *(scale_by("components", f"compression: {get_first_token(keys)}", 300,
               set_algorithm("choco_sgd"), set_iterations(100), "problem.dimension=$n",
               f"network.compression={{kind: {keys}}}") for keys in COMPRESSORS),
    *(scale_by("rows", f"read: {name}", size, set_problem(f"softmax, data: @{name}"), TEN_AGENTS,
               set_iterations(1), *WITHOUT_METRICS) for name, size in DATASET_ROW_COUNTS.items()),
    *(scale_topology(f"read: graph.{suffix}", 10_000, f"file, path: @graph.{suffix}", *SETUP_ONLY)
      for suffix in ["edges", "dot", "mtx", "gml", "graphml"]),
    scale_topology("read: positions", 10_000, POSITION_TOPOLOGY, *SETUP_ONLY),
    scale_by("cells", "read: latency matrix", 30_000, "topology={kind: file, path: @latencies.csv}",
             "network.latency={kind: matrix, path: @latencies.csv}", *SETUP_ONLY),
    *(scale_topology(f"setup: {get_first_token(keys)}", 30_000, f"{keys}, nodes: $n", *SETUP_ONLY)
      for keys in TOPOLOGIES),
    *(scale_topology(f"lambda: {get_first_token(keys)}", 5000, f"{keys}, nodes: $n", *LAMBDA_ONLY)
      for keys in [*TOPOLOGIES, "geometric, radius: $r"]),
    scale_topology("lambda: positions", 5000, POSITION_TOPOLOGY, *LAMBDA_ONLY),
    *(scale_by("rows", f"x*: {name}", 10_000, set_problem(keys), TEN_AGENTS, set_iterations(1),
               "log.metrics=[msd]") for name, keys in DATASET_PROBLEMS.items() if name != "mlp"),
    scale_by("rows", "write: metrics.csv", 20_000, *MINIMAL_RUN, set_iterations("$n"),
             "log.every=1"),
    scale_agents("write: states.csv", 100, "log.states=true"),
    scale_agents("write: trace", 100, "log.trace=true", set_iterations(50)),
    scale_by("runs", "study: trials", 1000, *MINIMAL_RUN, "trials=$n"),
    scale_by("runs", "study: redrawn trials", 300, *MINIMAL_RUN, "trials=$n",
             "redraw=[problem, topology]"),
    scale_by("points", "study: sweep", 200, *MINIMAL_RUN, STEP_SWEEP),
    scale_agents("study: tuning", 30, "algorithms.0.step=tune", set_iterations(200)),
    *(scale_agents(f"inspect: {kind}", 20, set_algorithm(kind), command="inspect")
      for kind in ["gt_dsgd", "k_gt", "beer", "gt_hsgd"]),
    scale_by("runs", "report: trials", 100, *MINIMAL_RUN, set_iterations(200), "trials=$n",
             command="report"),
    scale_by("points", "report: sweep", 200, *MINIMAL_RUN, STEP_SWEEP, command="report"),
    scale_agents("library: custom costs", 30, "problem=null", command="costs"),
    scale_agents("library: custom costs and their mean", 300, "problem=null", command="mean"),
    scale_agents("library: custom actor", 100, set_algorithm("own"), set_iterations(200),
                 command="actor"),
    scale_by("rows", "library: row callback", 3000, "log.every=1", set_iterations("$n"),
             command="rows"),
    scale_agents("lab: one run", 6, "problem.dimension=2", command="lab"),
    scale_agents("lab: one run on a dataset", 6, set_problem("logistic, dimension: 1"),
                 command="lab"),
]

# Each is timed with the default `log` options and with WITHOUT_METRICS.
LOGGING_WORKLOADS = [
    *(scale_agents(name, 300, set_problem(keys), set_iterations(10_000))
      for name, keys in SYNTHETIC_PROBLEMS.items()),
    *(scale_by("rows", name, 2000, set_problem(f"{keys}, batch: 8"), TEN_AGENTS,
               set_iterations(10_000)) for name, keys in DATASET_PROBLEMS.items()),
]
