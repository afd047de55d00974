# One y message is dropped in the first iteration. There is no other loss.
x-lesson:
  title: One lost message
  question: >-
    The very first y from agent 1 to agent 0 is lost, and nothing else. On the left, agent 0 uses its
    own value instead. Will the agents still find the optimum?
  try: >-
    Step through the first iteration, and compare the mean of y with the mean of g. Play to the end.
    Then set the right side to retransmit, and click other messages to drop them.
  answer: >-
    On the left they agree, but on a wrong point. The loss changed the sum of y for good, so they
    stop where the mean gradient cancels that error. With running sums, the next message on the link
    makes up for the lost one. Every policy waits until the loss is detected; retransmit repairs it
    by also waiting for the retransmission.
topology: {kind: ring, nodes: 4}
network:
  latency: 50ms
  compute: 20ms
  drop: [{iteration: 0, vector: y, from: 1, to: 0}]
problem: {kind: quadratic, heterogeneity: 4, x0: -3}
algorithms:
  - {kind: gt_dsgd, step: 0.2, label: left gt_dsgd, network: {recovery: own}}
  - {kind: gt_dsgd, step: 0.2, label: right gt_dsgd, network: {recovery: running_sum}}
stop: {iterations: 40}
