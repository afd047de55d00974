# The gradients are exact and the step size is constant, so the remaining error is bias.
x-lesson:
  title: Why DSGD stalls on heterogeneous data
  question: >-
    The gradients are exact and no message is lost. Why do the agents of DSGD stop short of the
    optimum (the star), and never agree?
  try: >-
    Play to the end. The small rings are the agents' local optima. Halve the step of DSGD, and then
    set the heterogeneity to 0.
  answer: >-
    At the global optimum an agent's local gradient is not 0, so every step pulls it toward its
    local optimum while mixing pulls it back. The two balance at a bias that grows with the step
    size and the heterogeneity. A smaller step gets closer, more slowly. GT-DSGD steps along an
    estimate of the mean gradient, which does vanish there.
topology: {kind: ring, nodes: 6}
network: {latency: 50ms, compute: 20ms}
problem: {kind: quadratic, dimension: 2, heterogeneity: 3, x0: [-4, 3]}
algorithms:
  - {kind: dsgd, step: 0.15}
  - {kind: gt_dsgd, step: 0.15}
stop: {iterations: 60}
