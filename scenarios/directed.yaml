# A directed graph on which each agent knows only its own degrees, so W is not doubly stochastic.
# Standard gradient tracking then solves a reweighted problem. The push methods correct the
# imbalance: sgp up to a bias that depends on the step size, and the two with a tracker exactly.
topology:
  kind: edges
  directed: true
  weights: uniform
  edges: [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 6], [6, 7], [7, 0], [0, 3], [0, 5], [2, 6]]
network: {latency: 10ms}
problem: {kind: quadratic, dimension: 5}
algorithms:
  - {kind: sgp, step: 0.005}
  - {kind: push_diging, step: 0.005}
  - {kind: push_pull, step: 0.005}
  - label: tracking without push
    step: 0.005
    needs: row_stochastic
    state: {g: grad(x), y: g}
    update: |
      x = mix(x - step * y)
      g_next = grad(x)
      y = mix(y) + g_next - g
      g = g_next
stop:
  iterations: 5000
  target: {metric: msd, below: 1e-12}
