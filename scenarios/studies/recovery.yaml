# The time, bytes and final error of each recovery policy. All five see identical message losses.
# metrics.csv has the error over time and over bytes.
trials: 40
topology: {kind: exponential, nodes: 16}
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.25}
problem: {kind: quadratic, dimension: 10}
x-tracking: &tracking {kind: gt_dsgd, step: tune}
algorithms:
  - {<<: *tracking, label: retransmit}
  - {<<: *tracking, label: running_sum, network: {recovery: running_sum}}
  - {<<: *tracking, label: own, network: {recovery: own}}
  - {<<: *tracking, label: stale, network: {recovery: stale}}
  - {<<: *tracking, label: zero, network: {recovery: zero}}
stop:
  iterations: 500
  target: {metric: msd, below: 1e-10}
log: {every: 5}
sweep:
  network.sync: [barrier, local]
  network.loss:
    2%: 2%
    20%: 20%
    20% in bursts: {kind: gilbert_elliott, to_bad: 5%, to_good: 20%}
