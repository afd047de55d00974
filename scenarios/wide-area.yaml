# Agents in 12 cities, with latency proportional to link length, bursty loss and a shared uplink.
# With a barrier every round is as slow as the longest link; with local synchronization it is not.
trials: 5
topology: {kind: file, path: networks/backbone.graphml}
network:
  latency: distance
  uplink: 100Mbit/s
  header: 40B
  mtu: 1500B
  loss: {kind: gilbert_elliott, to_bad: 0.1%, to_good: 50%}
  compute: 5ms
problem: {kind: quadratic, dimension: 1000}
algorithms:
  - {kind: gt_dsgd, step: 0.1, label: gt_dsgd with a barrier}
  - {kind: gt_dsgd, step: 0.1, label: gt_dsgd with local sync, network: {sync: local}}
  - {kind: exact_diffusion, step: 0.1, network: {sync: local}}
stop:
  iterations: 2000
  target: {metric: msd, below: 1e-8}
