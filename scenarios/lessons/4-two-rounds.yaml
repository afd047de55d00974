# GT-DSGD mixes y and then x. NEXT sends both in one message.
x-lesson:
  title: The price of two rounds
  question: >-
    GT-DSGD waits for its neighbors twice per iteration, and NEXT only once. Both track the
    gradient. Which reaches the target in less time?
  try: >-
    Play, and compare the timelines. Then set the latency to 1 ms and the compute time to 200 ms.
    Click an agent to make it a straggler, and see who waits for whom.
  answer: >-
    They need about as many iterations, so when latency dominates, GT-DSGD takes nearly twice as
    long: it cannot send x until the mixed y has arrived. When computation dominates, the second
    round is almost free, and both take about the same time.
topology: {kind: exponential, nodes: 6}
network: {latency: 50ms, compute: 10ms}
problem: {kind: quadratic, dimension: 2, heterogeneity: 3, x0: [-4, 3]}
algorithms:
  - {kind: gt_dsgd, step: 0.15}
  - {kind: next, step: 0.15}
stop:
  iterations: 200
  target: {metric: msd, below: 1e-6}
