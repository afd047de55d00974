# Xin, Khan and Kar (2021), Figure 5(c): with the step size 1/(k+3)^tau GT-DSGD converges to the
# exact optimum, faster for a larger tau. The paper does not give its tau, a_i or x0.
trials: 100
topology: {kind: exponential, nodes: 16}
problem:
  kind: pl_synthetic
  a: [-4.5, -3.9, -3.3, -2.7, -2.1, -1.5, -0.9, -0.3, 0.3, 0.9, 1.5, 2.1, 2.7, 3.3, 3.9, 4.5]
  noise: 0.5
  x0: 1
algorithms:
  - {kind: gt_dsgd, step: 1/(k+3)^0.6, label: tau 0.6}
  - {kind: gt_dsgd, step: 1/(k+3)^0.8, label: tau 0.8}
  - {kind: gt_dsgd, step: 1/(k+3), label: tau 1}
stop: {iterations: 50000}
log: {every: 100}
