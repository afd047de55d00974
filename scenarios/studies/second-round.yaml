# Does the second round pay off? Compares GT-DSGD with one-round methods by the simulated time to
# get within 0.01 of the optimum, with the step size tuned per algorithm and sweep point.
# docs/findings.md has the results.
trials: 10
problem: {kind: quadratic, dimension: 10, noise: 0.01}
algorithms:
  - {kind: gt_dsgd, step: tune}
  - {kind: diging, step: tune}
  - {kind: next, step: tune}
  - {kind: exact_diffusion, step: tune}
  - {kind: dsgd, step: tune}
stop:
  iterations: 1000
  target: {metric: msd, below: 1e-4, hold: 5}
log: {every: 10, metrics: [msd]}
sweep:
  topology:
    ring: {kind: ring, nodes: 16}
    torus: {kind: torus, nodes: 16}
    complete: {kind: complete, nodes: 16}
  problem.heterogeneity: [0, 5]
  network.sync: [barrier, local]
  network.loss: [0, 2%]
  network.latency: [1ms, 50ms]
  network.bandwidth: [unlimited, 6.4kbit/s]   # transmitting a vector then takes 100 ms
  network.compute: [0, 200ms]
