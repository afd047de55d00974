#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/units.hpp"
#include "topologies/graph/csr_adjacency.hpp"

namespace meshgrad {

/// The in-links of a graph in sliced ELLPACK format without padding, so that eight receivers fill
/// a SIMD vector.
///
/// A slice of eight agents stores each one's first sender, then each one's second, up to their
/// minimum in-degree. The remaining links follow agent by agent, which preserves summation order.
/// A range of receivers must start at a slice boundary, and end at one or at the last agent.
class SlicedEllMatrix {
 public:
  static constexpr int kSliceHeight = 8;

  explicit SlicedEllMatrix(const CsrAdjacency& adjacency);

  /// Returns the links into `receivers`, in sliced ELLPACK order.
  std::span<const int> get_links(AgentRange receivers) const {
    return std::span(links_).subspan(get_position(receivers.first),
                                     get_position(receivers.last) - get_position(receivers.first));
  }
  /// Reorders `weights`: for each slice, the diagonal weights and then those of its links.
  Weights reorder_weights(const Weights& weights) const;

  /// Maps each off-diagonal adjacency entry to the position of its link in sliced ELLPACK order.
  std::vector<int> compute_positions() const;

  /// Marks a link without an override. No arithmetic operation produces this NaN bit pattern.
  static constexpr double kNoOverride = std::bit_cast<double>(~std::uint64_t{0});
  /// out_i = w_ii self_i + Σ_j w_ij sent_j, for reordered weights and one scalar per agent.
  /// `overrides`, if not null, holds for each link a replacement for sent_j or kNoOverride.
  void mix(AgentRange receivers, const Weights& weights, const double* self, const double* sent,
           const double* overrides, double* out) const;
  /// Writes each receiver's latest input send time to `sent` and latest due time to `due`. `times`
  /// holds all agents' send times, and `delays` the delays of `get_links(receivers)`.
  void compute_latest_times(AgentRange receivers, const Nanoseconds* times,
                            const Nanoseconds* delays, Nanoseconds* sent, Nanoseconds* due) const;

  /// The arrays that the SIMD kernels read.
  struct Layout {
    const int* first_entry;
    std::vector<int> senders;       ///< per link
    std::vector<int> first_column;  ///< per slice, plus an end sentinel
    /// Per column: its first sender if the senders are consecutive (no gather needed), else -1.
    std::vector<int> run_starts;
  };

 private:
  int get_position(int agent) const { return adjacency_.first_entry[agent] - agent; }
  int count_columns(AgentRange slice) const;
  template <class Visitor>
  void for_each_entry(AgentRange slice, const Visitor& visit) const;

  const CsrAdjacency& adjacency_;
  std::vector<int> links_;
  Layout layout_;
};

}  // namespace meshgrad
