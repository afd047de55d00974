// Ring all-reduce (Patarasuk and Yuan 2009). A vector is split into n chunks of equal padded size.
// A reduce-scatter of n − 1 steps sums each chunk, and an all-gather of n − 1 steps distributes its
// mean, so all agents obtain bit-identical results.
#pragma once

#include <algorithm>
#include <span>

#include "topologies/graph/weighted_subgraph.hpp"

namespace meshgrad {

inline int count_ring_steps(int agent_count) { return 2 * (agent_count - 1); }
inline int compute_chunk_width(int width, int agent_count) {
  return (width + agent_count - 1) / agent_count;
}

/// Returns a function from an agent, relative to `agents`, to the unpadded chunk of its row that it
/// sends in `step`, which it received in the previous step.
template <class Scalar>
auto make_chunk_locator(const Ring& ring, int step, AgentRange agents, std::span<Scalar> rows) {
  const auto n = static_cast<int>(ring.position.size());
  const auto width = static_cast<int>(rows.size() / agents.size());
  return [=, positions = &ring.position[agents.first], shift = step % n,
          chunk_width = compute_chunk_width(width, n)](int i) {
    const int chunk_index = positions[i] - shift + (positions[i] < shift ? n : 0);
    const int first = std::min(chunk_index * chunk_width, width);
    return rows.subspan(static_cast<std::size_t>(i) * width + first,
                        std::min(chunk_width, width - first));
  };
}

/// Copies the chunks that `agents` send in `step`. `rows` and `chunks` have one row per agent.
inline void pack_chunks(const Ring& ring, int step, AgentRange agents, std::span<const double> rows,
                        std::span<double> chunks) {
  const auto get_chunk = make_chunk_locator(ring, step, agents, rows);
  const std::size_t padded_width = chunks.size() / agents.size();
  for (int i = 0; i < agents.size(); ++i)
    std::ranges::copy(get_chunk(i), &chunks[i * padded_width]);
}

/// Merges the chunks received in `step` into `rows`. `inputs` is indexed by the ring's CSR entry.
inline void merge_chunks(const Ring& ring, int step, AgentRange agents,
                         std::span<const double*> inputs, std::span<double> rows) {
  const auto get_chunk = make_chunk_locator(ring, step + 1, agents, rows);
  const auto n = static_cast<int>(ring.position.size());
  for (int i = 0; i < agents.size(); ++i) {
    const std::span<double> chunk = get_chunk(i);
    const double* input = inputs[2 * i + 1];
    if (step < n - 2) {
      for (double& value : chunk) value += *input++;
    } else if (step == n - 2) {
      for (double& value : chunk) value = (value + *input++) / n;
    } else {
      std::copy_n(input, chunk.size(), chunk.begin());
    }
  }
}

}  // namespace meshgrad
