# Which topology takes the least time when an agent's links share one uplink? A higher degree means
# fewer iterations but longer rounds. Transmitting a 400-byte vector takes 0.032, 3.2 or 320 ms.
trials: 5
network:
  latency: {kind: lognormal, median: 10ms, sigma: 0.25}
  sync: local
problem:
  kind: logistic
  dimension: 49
  samples: 8
  partition: by_label
  batch: full
  regularizer: {kind: l2, weight: 0.02}
algorithms: [{kind: gt_dsgd, step: tune}]
stop:
  iterations: 20000
  target: {metric: msd, below: 1e-6}
log: {every: 10, metrics: [msd]}
tune: {trials: 1}
sweep:
  network.uplink: [100Mbit/s, 1Mbit/s, 10kbit/s]
  topology:
    ring: {kind: ring, nodes: 64}
    star: {kind: star, nodes: 64}
    torus: {kind: torus, nodes: 64}
    regular 4: {kind: regular, nodes: 64, degree: 4}
    regular 8: {kind: regular, nodes: 64, degree: 8}
    regular 16: {kind: regular, nodes: 64, degree: 16}
    hypercube: {kind: hypercube, nodes: 64}
    exponential: {kind: exponential, nodes: 64}
    complete: {kind: complete, nodes: 64}
