# Xin, Khan and Kar (2021), Figure 2, on creditcard: non-convex logistic regression. On both graphs
# GT-DSGD matches centralized SGD with a batch size of 16. The step size was not tuned on the full
# dataset. Omitting the Time column gives the paper's dimension of 30. The paper does not specify
# feature scaling.
trials: 10
problem:
  kind: logistic
  data: creditcard
  rows: 100000
  ignore: Time
  standardize: true
  regularizer: {kind: nonconvex, weight: 1e-4}
algorithms:
  - {kind: gt_dsgd, step: 0.1}
  - {kind: centralized_sgd, step: 0.1}
stop: {epochs: 10}
log: {every: 0.25 epochs, metrics: [loss, grad_norm2, consensus_error]}
sweep:
  topology:
    exponential: {kind: exponential, nodes: 16}
    grid: {kind: grid, nodes: 16, weights: lazy_metropolis}
