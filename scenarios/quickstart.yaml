# 16 agents with heterogeneous costs, on a network with 50 ms latency and 2% message loss. DSGD is
# biased, because each gradient points toward a local optimum. GT-DSGD tracks the mean gradient and
# gets much closer to the optimum, at the cost of two rounds per iteration instead of one.
trials: 10
topology: {kind: exponential, nodes: 16}
network:
  latency: 50ms
  loss: 2%
problem:
  kind: quadratic
  dimension: 10
  heterogeneity: 10
  noise: 0.05
algorithms:
  - {kind: gt_dsgd, step: 0.05}
  - {kind: dsgd, step: 0.05}
stop: {iterations: 1000}
