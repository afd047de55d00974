# 64 agents that each send one message per round. The all-reduce computes the exact mean gradient,
# but takes 126 latencies per iteration. Gradient tracking takes 2, and needs no more iterations.
# With --set network.latency=1us, transmission time dominates and both take about equally long.
topology: {kind: one_peer_exponential, nodes: 64}
network:
  latency: 1ms
  uplink: 100Mbit/s
problem: {kind: quadratic, dimension: 1024}
algorithms:
  - {kind: all_reduce_sgd, step: 0.05}
  - {kind: gt_dsgd, step: 0.05}
stop:
  iterations: 1000
  target: {metric: msd, below: 1e-8}
