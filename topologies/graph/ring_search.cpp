// Finding a Hamiltonian cycle is NP-hard, so this is a randomized search with a work limit.
#include <algorithm>
#include <cstdint>

#include "sim/core/random.hpp"
#include "topologies/graph/weighted_subgraph.hpp"

namespace meshgrad {
namespace {

/// A simple path that is extended until it closes into a Hamiltonian cycle.
class SearchPath {
 public:
  explicit SearchPath(const CsrAdjacency& adjacency)
      : adjacency_(adjacency), position_(adjacency.agent_count(), -1) {}

  std::int64_t work() const { return work_; }
  bool is_ring() const {
    return std::ssize(agents_) == adjacency_.agent_count() &&
           adjacency_.find_link(agents_.back(), agents_.front()) >= 0;
  }

  Ring as_ring() const {
    std::vector<int> peers(agents_.size());
    for (std::size_t i = 0; i < peers.size(); ++i) {
      peers[agents_[i]] = agents_[(i + 1) % peers.size()];
    }
    return {WeightedSubgraph::make_one_peer(adjacency_, peers), position_};
  }

  void append(int agent) {
    position_[agent] = static_cast<int>(agents_.size());
    agents_.push_back(agent);
  }

  /// Appends the unvisited neighbor with the fewest unvisited neighbors. False if there is none.
  bool extend(SequentialRng& rng) {
    int best = -1;
    double best_score = adjacency_.agent_count();
    for (const int next : visit_receivers(agents_.back())) {
      if (!is_unvisited(next)) continue;
      const auto free_degree = std::ranges::count_if(
          visit_receivers(next), [&](int agent) { return is_unvisited(agent); });
      if (const double score = static_cast<double>(free_degree) + rng.draw_uniform();
          score < best_score) {
        best_score = score;
        best = next;
      }
    }
    if (best >= 0) append(best);
    return best >= 0;
  }

  /// Pósa rotation: links an endpoint to a neighbor on the path and reverses the segment after it.
  void rotate(SequentialRng& rng) {
    if (rng.draw_int(8) == 0) reverse_from(0);
    const std::span<const int> neighbors = visit_receivers(agents_.back());
    const int pivot = neighbors[rng.draw_int(static_cast<int>(neighbors.size()))];
    if (!is_unvisited(pivot)) reverse_from(position_[pivot] + 1);
  }

  /// For directed graphs, which cannot be rotated: keeps a random prefix and tries a random link.
  void backtrack(SequentialRng& rng) {
    const std::size_t prefix_length = 1 + rng.draw_int(static_cast<int>(agents_.size()));
    for (; agents_.size() > prefix_length; agents_.pop_back()) position_[agents_.back()] = -1;
    const std::span<const int> neighbors = visit_receivers(agents_.back());
    const int next = neighbors[rng.draw_int(static_cast<int>(neighbors.size()))];
    if (is_unvisited(next)) append(next);
  }

 private:
  bool is_unvisited(int agent) const { return position_[agent] < 0; }

  std::span<const int> visit_receivers(int agent) {
    constexpr int kWorkPerVisit = 16;
    work_ += kWorkPerVisit + adjacency_.out_degree(agent);
    return adjacency_.get_receivers(agent);
  }

  void reverse_from(int first) {
    std::reverse(agents_.begin() + first, agents_.end());
    for (int i = first; i < std::ssize(agents_); ++i) position_[agents_[i]] = i;
    work_ += std::ssize(agents_) - first;
  }

  const CsrAdjacency& adjacency_;
  std::vector<int> agents_;
  std::vector<int> position_;  ///< index of each agent in agents_, or -1
  std::int64_t work_ = 0;
};

}  // namespace

std::optional<Ring> find_ring(const CsrAdjacency& adjacency, bool directed) {
  const int n = adjacency.agent_count();
  SearchPath path(adjacency);
  path.append(0);
  for (int i = 1; i < n && adjacency.find_link(i - 1, i) >= 0; ++i) path.append(i);
  for (int i = 0; i < n && n > 2 && !directed; ++i) {
    if (adjacency.out_degree(i) < 2) return std::nullopt;
  }
  const double max_work = std::min(1e4 * n * n, 5e8);
  for (SequentialRng rng(CounterRng(0)); !path.is_ring();) {
    if (static_cast<double>(path.work()) > max_work) return std::nullopt;
    if (path.extend(rng)) continue;
    directed ? path.backtrack(rng) : path.rotate(rng);
  }
  return path.as_ring();
}

}  // namespace meshgrad
