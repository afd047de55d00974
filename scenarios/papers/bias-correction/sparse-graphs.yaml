# Yuan, Alghunaim, Ying and Sayed: exact diffusion outperforms diffusion on rings, paths and grids,
# by a margin that grows with their size. Each agent streams least-squares samples from its own
# model.
trials: 24
redraw: [problem]   # the bias depends strongly on which models are neighbors
topology: {kind: ring, nodes: 9}
problem: {kind: least_squares, dimension: 2}
algorithms:
  - {kind: diffusion, step: 0.005}
  - {kind: exact_diffusion, step: 0.005}
  - {kind: gt_dsgd, step: 0.005}
stop: {iterations: 40000}
sweep:
  topology.kind: [ring, path, grid]
  topology.nodes: [9, 25, 64]
