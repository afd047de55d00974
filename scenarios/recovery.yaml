# The five recovery policies, with identical message losses. The first two reach the optimum. The
# other three converge to a wrong point, and the summary warns about it.
topology: {kind: exponential, nodes: 16}
network:
  latency: 10ms
  loss: {kind: gilbert_elliott, to_bad: 1%, to_good: 30%}
problem: {kind: quadratic, dimension: 10}
x-tracking: &tracking {kind: gt_dsgd, step: 0.02}
algorithms:
  - {<<: *tracking, label: retransmit}
  - {<<: *tracking, label: running_sum, network: {recovery: running_sum}}
  - {<<: *tracking, label: own, network: {recovery: own}}
  - {<<: *tracking, label: stale, network: {recovery: stale}}
  - {<<: *tracking, label: zero, network: {recovery: zero}}
stop: {iterations: 2000}
