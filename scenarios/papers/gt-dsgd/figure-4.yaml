# Xin, Khan and Kar (2021), Figure 4: the local costs x^2 + 3 sin(x)^2 + a_i x cos(x), which differ
# widely from their mean. The report plots them in figures/costs.svg. The paper does not list its
# a_i.
topology: {kind: exponential, nodes: 16}
problem:
  kind: pl_synthetic
  a: [-4.5, -3.9, -3.3, -2.7, -2.1, -1.5, -0.9, -0.3, 0.3, 0.9, 1.5, 2.1, 2.7, 3.3, 3.9, 4.5]
  noise: 0.5
  x0: 4
algorithms: [{kind: gt_dsgd, step: 0.01}]
stop: {iterations: 1000}
