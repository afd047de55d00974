# Xin, Khan and Kar (2021), Figure 2, on w8a: non-convex logistic regression. On both graphs GT-DSGD
# matches centralized SGD with a batch size of 16. The step size is the best for both methods,
# within a factor of 3.
trials: 10
problem:
  kind: logistic
  data: [w8a, w8a.t]
  rows: 60000
  regularizer: {kind: nonconvex, weight: 1e-4}
algorithms:
  - {kind: gt_dsgd, step: 1}
  - {kind: centralized_sgd, step: 1}
stop: {epochs: 10}
log: {every: 0.25 epochs, metrics: [loss, grad_norm2, consensus_error]}
sweep:
  topology:
    exponential: {kind: exponential, nodes: 16}
    grid: {kind: grid, nodes: 16, weights: lazy_metropolis}
