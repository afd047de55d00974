# Yuan, Alghunaim, Ying and Sayed: on a complete graph diffusion has no bias, and at moderate step
# sizes the correction only adds noise. Of the tracking methods, GT-DSGD then equals diffusion, and
# DIGing is worse.
trials: 8
topology: {kind: complete, nodes: 30}
problem: {kind: least_squares, dimension: 2}
algorithms:
  - {kind: diffusion, step: 0.05}
  - {kind: exact_diffusion, step: 0.05}
  - {kind: gt_dsgd, step: 0.05}
  - {kind: diging, step: 0.05}
stop: {iterations: 40000}
sweep:
  algorithms.*.step: [0.05, 0.02, 0.005, 0.001]
