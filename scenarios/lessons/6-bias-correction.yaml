# After Yuan, Alghunaim, Ying and Sayed: on a dense graph diffusion has no bias to correct.
x-lesson:
  title: When bias correction hurts
  question: >-
    Exact diffusion removes the bias that heterogeneous data cause, at no cost in rounds or bytes.
    Is it then always the better choice?
  try: >-
    Play, and compare where the two curves settle. Then change the graph to a ring. Go back to the
    complete graph, and lower both steps to 0.05.
  answer: >-
    No. On the complete graph diffusion averages exactly, so it has no bias. Exact diffusion mixes
    only half as strongly and carries over noise from the previous step, so its consensus error is
    larger. On a ring the bias dominates, and exact diffusion wins. As the step shrinks, the
    difference vanishes.
topology: {kind: complete, nodes: 8}
network: {latency: 50ms, compute: 20ms}
problem: {kind: quadratic, dimension: 2, heterogeneity: 4, noise: 1, x0: [-4, 3]}
algorithms:
  - {kind: diffusion, step: 0.6}
  - {kind: exact_diffusion, step: 0.6}
stop: {iterations: 100}
