# The mean of y equals the mean of the agents' latest gradients after every iteration.
x-lesson:
  title: What the tracker tracks
  question: >-
    No agent ever sees another's gradient. What is the y that it steps along, and what does mixing do
    to it?
  try: >-
    Step round by round, and compare the mean of y with the mean of g above the graph. Add noise,
    and then some message loss. Then edit the rule, and delete “- g_prev” from its second line.
  answer: >-
    Each agent adds to its y only the change in its gradient, and mixing redistributes y without
    changing its sum. So the mean of y always equals the mean of the latest gradients, and mixing
    brings every y close to that mean. Without “- g_prev”, y accumulates all past gradients instead,
    and the agents oscillate around the optimum.
  metric: tracking_error
topology: {kind: ring, nodes: 5}
network: {latency: 50ms, compute: 20ms}
problem: {kind: quadratic, heterogeneity: 3, x0: -3}
algorithms:
  - {kind: gt_dsgd, step: 0.15}
stop: {iterations: 40}
