name: format-1
seed: 1
trials: 2
engine: auto
topology:
  kind: ring
  nodes: 4
  weights:
    kind: metropolis
network:
  latency: 5ms
problem:
  kind: quadratic
  dimension: 2
  heterogeneity: 5
  curvature_spread: 4
  x0: 0
  noise: 0.01
algorithms:
  - label: gt_dsgd
    step: 0.1
    name: gt_dsgd
    source: Xin, Khan and Kar (2021), Algorithm 1
    needs: doubly_stochastic
    state:
      y: 0
      g_prev: 0
    tracker:
      state: y
      tracks: g_prev
    update: |
      g = grad(x)
      y = mix(y + g - g_prev)
      x = mix(x - step * y)
      g_prev = g
  - label: dsgd
    step: 0.1
    name: dsgd
    source: Nedić and Ozdaglar (2009); Lian et al. (2017)
    needs: doubly_stochastic
    update: |
      x = mix(x) - step * grad(x)
stop:
  iterations: 120
log:
  every: 60
  metrics: [loss, gap, grad_norm2, msd, consensus_error, tracking_error, tracking_drift, accuracy]
  states: false
  trace: false
tune:
  trials: 3
sweep:
  network.loss: [0, 5%]
