# A round takes 50 times as long as a gradient, and all methods use the same small step size, so 5
# local steps per round save most of the time. Without drift correction, local_dsgd never reaches
# the target.
topology: {kind: hypercube, nodes: 16}
network: {latency: 50ms, compute: 1ms}
problem: {kind: quadratic, dimension: 10, curvature_spread: 100}
algorithms:
  - {kind: exact_diffusion, step: 0.05 / L}
  - {kind: local_dsgd, step: 0.05 / L, parameters: {period: 5}}
  - {kind: k_gt, step: 0.05 / L, parameters: {period: 5}}
  - {kind: led, step: 0.05 / L, parameters: {period: 5}}
  - {kind: proxskip, step: 0.05 / L, parameters: {p: 0.2}}
stop:
  iterations: 5000
  target: {metric: msd, below: 1e-10}
