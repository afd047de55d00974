# The first step moves each agent to its local optimum. All later iterations only average.
x-lesson:
  title: Averaging and the spectral gap
  question: >-
    Eight agents each hold a number, and communicate only with their neighbors. How many rounds does
    it take until all of them hold the mean?
  try: >-
    Step through a few rounds and watch the mean of x. Then use 16 agents, and change the graph to
    exponential and to complete. The chart shows a squared error, so compare its decay with λ².
  answer: >-
    Mixing preserves the mean, and eventually shrinks the distance from it by a factor λ per round.
    The spectral gap 1 − λ sets the rate. On a ring it scales as 1/n², so twice the agents need four
    times the rounds. On the exponential graph it scales as 1/log n, and the complete graph needs
    one round.
  metric: consensus_error
topology: {kind: ring, nodes: 8}
network: {latency: 50ms, compute: 20ms}
problem: {kind: quadratic, heterogeneity: 3, curvature_spread: 1}
algorithms:
  - name: averaging
    step: 1
    update: |
      if k == 0:
        x = x - step * grad(x)
      else:
        x = mix(x)
stop: {iterations: 30}
