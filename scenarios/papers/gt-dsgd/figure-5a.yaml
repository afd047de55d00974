# Xin, Khan and Kar (2021), Figure 5(a): with a constant step size GT-DSGD converges linearly to a
# noise floor. A smaller step reaches a lower floor, more slowly. The paper does not give its step
# sizes, a_i or x0.
trials: 100
topology: {kind: exponential, nodes: 16}
problem:
  kind: pl_synthetic
  a: [-4.5, -3.9, -3.3, -2.7, -2.1, -1.5, -0.9, -0.3, 0.3, 0.9, 1.5, 2.1, 2.7, 3.3, 3.9, 4.5]
  noise: 0.5
  x0: 1
algorithms:
  - {kind: gt_dsgd, step: 0.02, label: step 0.02}
  - {kind: gt_dsgd, step: 0.005, label: step 0.005}
  - {kind: gt_dsgd, step: 0.001, label: step 0.001}
  - {kind: gt_dsgd, step: 0.0002, label: step 0.0002}
stop: {iterations: 12000}
log: {every: 20}
