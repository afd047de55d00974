# A ring is partitioned in two at 0.5 s, for 10 s. With retransmit all agents block. With
# running_sum each half continues, and the undelivered tracker mass arrives when the partition ends.
# With stale the agents converge to a wrong point.
topology: {kind: ring, nodes: 12}
network:
  latency: {kind: uniform, min: 5ms, max: 15ms}
  faults:
    - {kind: partition, agents: [0, 1, 2, 3, 4, 5], at: 0.5s, for: 10s}
problem: {kind: quadratic, dimension: 4, heterogeneity: 5}
x-tracking: &tracking {kind: gt_dsgd, step: 0.02}
algorithms:
  - {<<: *tracking, label: retransmit}
  - {<<: *tracking, label: running_sum, network: {recovery: running_sum}}
  - {<<: *tracking, label: stale, network: {recovery: stale}}
stop: {time: 80s}
