# Logistic regression with a batch size of 1, for an equal number of epochs. With a constant step
# size gt_dsgd stops at a noise floor. gt_svrg and gt_sarah compute a full gradient periodically,
# and converge below it.
trials: 4
topology: {kind: exponential, nodes: 16}
problem:
  kind: logistic
  partition: by_label
  regularizer: {kind: l2, weight: 0.05}
algorithms:
  - {kind: gt_dsgd, step: 0.03}
  - {kind: gt_hsgd, step: 0.03}
  - {kind: gt_svrg, step: 0.03}
  - {kind: gt_sarah, step: 0.03}
stop: {epochs: 100}
log: {every: 1 epoch}
