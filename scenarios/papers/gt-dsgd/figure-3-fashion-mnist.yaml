# Xin, Khan and Kar (2021), Figure 3, on Fashion-MNIST: a neural network with 64 sigmoid units,
# trained by 100 agents that each hold one class. Each step size was the best over 20 epochs with 8
# hidden units, out of 0.03, 0.1 and 0.3 for GT-DSGD, and 0.01, 0.03 and 0.1 for DSGD.
topology: {kind: geometric, nodes: 100, radius: 0.2, weights: lazy_metropolis}
problem:
  kind: mlp
  hidden: 64
  data: fashion-mnist
  test: fashion-mnist
  partition: by_label
algorithms:
  - {kind: gt_dsgd, step: 0.1}
  - {kind: dsgd, step: 0.03}
stop: {epochs: 20}
log:
  every: 1 epoch
  metrics: [loss, accuracy, consensus_error]
  sample: {agents: 20, rows: 10000}
