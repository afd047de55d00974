# Xin, Khan and Kar (2021), Figure 1: the three graphs, which the report draws. The paper gives
# lambda = 0.6, 0.93 and 0.99. Lazy Metropolis weights reproduce those values; non-lazy ones mix
# faster. GT-DSGD runs on each graph without noise, to show the rate of consensus.
problem: {kind: pl_synthetic, x0: 1}
algorithms: [{kind: gt_dsgd, step: 0.01}]
stop: {iterations: 300}
sweep:
  topology:
    exponential: {kind: exponential, nodes: 16}
    grid: {kind: grid, nodes: 16, weights: lazy_metropolis}
    geometric: {kind: geometric, nodes: 100, radius: 0.2, weights: lazy_metropolis}
