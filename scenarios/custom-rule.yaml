# Two custom rules compared with a built-in one: one from a file and one inline. Neither needs a
# rebuild, and their round and byte counts are derived from their source.
trials: 5
topology: {kind: torus, nodes: 16}
network: {latency: 20ms}
problem: {kind: quadratic, dimension: 5, noise: 0.5}
algorithms:
  - {kind: gt_dsgd, step: 0.02}
  - rule: rules/tracked-momentum.yaml
    step: 0.02
    parameters: {beta: 0.8}
  - label: local steps
    step: 0.02
    parameters: {period: 5}
    update: |
      x = x - step * grad(x)
      if (k + 1) % period == 0:
        x = mix(x)
stop: {iterations: 1000}
