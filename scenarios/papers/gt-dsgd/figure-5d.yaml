# Xin, Khan and Kar (2021), Figure 5(d): with the step size 1/(k+3), GT-DSGD asymptotically matches
# centralized minibatch SGD on each graph of Figure 1.
trials: 50
problem: {kind: pl_synthetic, noise: 0.5, x0: 1}
algorithms:
  - {kind: gt_dsgd, step: 1/(k+3)}
  - {kind: centralized_sgd, step: 1/(k+3)}
stop: {iterations: 50000}
log: {every: 100}
sweep:
  topology:
    exponential: {kind: exponential, nodes: 16}
    grid: {kind: grid, nodes: 16, weights: lazy_metropolis}
    geometric: {kind: geometric, nodes: 100, radius: 0.2, weights: lazy_metropolis}
