# 8 kB vectors on 1 Mbit/s links, where transmission time exceeds latency. BEER and CHOCO-SGD send
# 10% of the components. Of the two, only BEER tracks the gradient and converges to the optimum.
topology: {kind: torus, nodes: 16}
network:
  latency: 1ms
  bandwidth: 1Mbit/s
problem: {kind: quadratic, dimension: 1000}
x-sparse: &sparse {compression: {kind: top_k, share: 10%}}
algorithms:
  - {kind: gt_dsgd, step: 0.2}
  - {kind: beer, step: 0.1, parameters: {gamma: 0.3}, network: *sparse}
  - {kind: choco_sgd, step: 0.1, parameters: {gamma: 0.3}, network: *sparse}
stop:
  iterations: 1000
  target: {metric: msd, below: 1e-8}
