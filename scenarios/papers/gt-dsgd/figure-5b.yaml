# Xin, Khan and Kar (2021), Figure 5(b): DSGD in the setting of figure-5a.yaml. Its error floor is
# higher at every step size, so it needs a smaller step and more iterations to match GT-DSGD.
trials: 100
topology: {kind: exponential, nodes: 16}
problem:
  kind: pl_synthetic
  a: [-4.5, -3.9, -3.3, -2.7, -2.1, -1.5, -0.9, -0.3, 0.3, 0.9, 1.5, 2.1, 2.7, 3.3, 3.9, 4.5]
  noise: 0.5
  x0: 1
algorithms:
  - {kind: dsgd, step: 0.02, label: step 0.02}
  - {kind: dsgd, step: 0.005, label: step 0.005}
  - {kind: dsgd, step: 0.001, label: step 0.001}
  - {kind: dsgd, step: 0.0002, label: step 0.0002}
stop: {iterations: 12000}
log: {every: 20}
