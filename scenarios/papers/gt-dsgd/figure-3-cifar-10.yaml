# Xin, Khan and Kar (2021), Figure 3, on CIFAR-10: a neural network with 64 sigmoid units, trained
# by 100 agents that each hold one class. The step sizes are those of Fashion-MNIST and were not
# tuned for this dataset.
topology: {kind: geometric, nodes: 100, radius: 0.2, weights: lazy_metropolis}
problem:
  kind: mlp
  hidden: 64
  data: cifar-10
  test: cifar-10
  partition: by_label
algorithms:
  - {kind: gt_dsgd, step: 0.1}
  - {kind: dsgd, step: 0.03}
stop: {epochs: 20}
log:
  every: 1 epoch
  metrics: [loss, accuracy, consensus_error]
  sample: {agents: 20, rows: 10000}
