# The basic algorithms with exact gradients, run until the error is below 1e-12. dsgd and diffusion
# are biased and never reach that target; compare the rounds and bytes of the others.
topology: {kind: grid, rows: 4, columns: 4, weights: lazy_metropolis}
network: {latency: 10ms}
problem: {kind: quadratic, dimension: 10}
algorithms:
  - {kind: centralized_sgd, step: 0.02}
  - {kind: dsgd, step: 0.02}
  - {kind: diffusion, step: 0.02}
  - {kind: exact_diffusion, step: 0.02}
  - {kind: d2, step: 0.02}
  - {kind: extra, step: 0.02}
  - {kind: nids, step: 0.02}
  - {kind: diging, step: 0.02}
  - {kind: next, step: 0.02}
  - {kind: aug_dgm, step: 0.02}
  - {kind: gt_dsgd, step: 0.02}
stop:
  iterations: 5000
  target: {metric: msd, below: 1e-12}
