# The synthetic cost of Xin, Khan and Kar, which is non-convex but satisfies the PL condition. A
# constant step size stops at a noise floor; with a decaying one the optimality gap goes to 0.
trials: 20
topology: {kind: exponential, nodes: 16}
network:
  latency: {kind: lognormal, median: 10ms, sigma: 0.5}
  sync: local
problem: {kind: pl_synthetic, noise: 0.5, x0: 1}
algorithms:
  - {kind: gt_dsgd, step: 0.01, label: constant}
  - kind: gt_dsgd
    step: a/(k+3)^tau
    parameters: {a: 0.3, tau: 1}
    label: decaying
stop: {iterations: 10000}
