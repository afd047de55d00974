# Yuan, Alghunaim, Ying and Sayed: on logistic regression where most agents hold only one class,
# exact diffusion has the lower error on the sparse graphs, and diffusion on the complete graph.
trials: 8
topology: {kind: ring, nodes: 49}
problem:
  kind: logistic
  dimension: 4
  partition: by_label
  regularizer: {kind: l2, weight: 0.1}
algorithms:
  - {kind: diffusion, step: 0.1}
  - {kind: exact_diffusion, step: 0.1}
  - {kind: gt_dsgd, step: 0.1}
stop: {iterations: 40000}
log: {metrics: [msd, consensus_error]}
sweep:
  topology.kind: [ring, grid, complete]
  algorithms.*.step: [0.1, 0.01]
