# Logistic regression on synthetic data, where most agents hold only one class. To use a LIBSVM file
# instead, add --set problem.data=a9a.gz.
trials: 4
topology: {kind: ring, nodes: 16}
network:
  latency: {kind: uniform, min: 5ms, max: 15ms}
  loss: 1%
problem:
  kind: logistic
  partition: by_label
  batch: 16
  regularizer: {kind: l2, weight: 0.01}
algorithms:
  - {kind: gt_dsgd, step: 0.05}
  - {kind: dsgd, step: 0.05}
  - {kind: centralized_sgd, step: 0.05}
stop: {iterations: 2000}
log: {every: 100}
