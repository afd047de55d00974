# Yuan, Alghunaim, Ying and Sayed: diffusion's bias term is quadratic in the step size and the noise
# term is linear, so for small steps both methods approach the first_order_msd of `meshgrad
# inspect`.
trials: 8
topology: {kind: ring, nodes: 16}
problem: {kind: least_squares, dimension: 2}
algorithms:
  - {kind: diffusion, step: 0.02}
  - {kind: exact_diffusion, step: 0.02}
  - {kind: gt_dsgd, step: 0.02}
stop: {iterations: 10000}
sweep:
  zip:
    algorithms.*.step: [0.02, 0.005, 0.001, 0.0002]
    stop.iterations: [10000, 40000, 200000, 1000000]
