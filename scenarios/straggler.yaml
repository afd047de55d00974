# One agent computes 10 times more slowly than the others. It delays every synchronous round, but
# not the asynchronous methods. r_fast reaches the optimum in less time; ad_psgd has no tracker and
# stays biased. The step size of gt_dsgd is the fastest of 0.1, 0.13, 0.14, 0.15, 0.16 and 0.2.
trials: 5
topology: {kind: torus, nodes: 16}
network:
  latency: {kind: lognormal, median: 5ms, sigma: 0.5}
  loss: 2%
  compute: 20ms
  stragglers: {agents: [3], slowdown: 10}
problem: {kind: quadratic, dimension: 10}
algorithms:
  - {kind: gt_dsgd, step: 0.14}
  - {kind: r_fast, step: 0.5}
  - {kind: ad_psgd, step: 0.05}
stop:
  time: 60s
  target: {metric: msd, below: 1e-8}
