#pragma once

#include <span>
#include <vector>

#include "sim/core/index_range.hpp"
#include "sim/numerics/simd.hpp"

namespace meshgrad {

/// Half-open range [first, last) of agent indices.
struct AgentRange {
  int first = 0;
  int last = 0;

  int size() const { return last - first; }
};

inline AgentRange to_agent_range(IndexRange range) {
  return {static_cast<int>(range.first), static_cast<int>(range.last)};
}

/// Out- and in-adjacency in compressed sparse row form, for the per-round loops.
///
/// *Links* are the out-edges, sorted by sender and then by receiver. *Entries* are the stored
/// elements of the mixing matrix: row i lists agent i first, then its senders in ascending order.
/// Every mixing sum follows entry order, which keeps results bitwise reproducible.
struct CsrAdjacency {
  std::vector<int> first_link;     ///< link offset per agent, plus the end offset
  std::vector<int> receiver;       ///< per link
  std::vector<int> entry_of_link;  ///< per link
  std::vector<int> first_entry;    ///< entry offset per agent, plus the end offset
  std::vector<int> sender;         ///< per entry

  int agent_count() const { return static_cast<int>(first_link.size()) - 1; }
  int link_count() const { return static_cast<int>(receiver.size()); }
  int out_degree(int agent) const { return first_link[agent + 1] - first_link[agent]; }
  int in_degree(int agent) const { return first_entry[agent + 1] - first_entry[agent] - 1; }
  int get_link_sender(int link) const { return sender[entry_of_link[link]]; }
  std::span<const int> get_receivers(int agent) const {
    return std::span(receiver).subspan(first_link[agent], out_degree(agent));
  }
  /// In entry order, without the agent itself.
  std::span<const int> get_senders(int agent) const {
    return std::span(sender).subspan(first_entry[agent] + 1, in_degree(agent));
  }
  /// Returns the index of the link from `from` to `to`, or -1 if there is none.
  int find_link(int from, int to) const;

  /// Returns a view of the matrix with this sparsity pattern and the values `weights`.
  simd::CsrMatrixView as_matrix(const std::vector<double>& weights) const {
    return {first_entry, sender.data(), weights.data()};
  }
};

struct EdgeList;

/// Merges parallel edges and removes self-loops. An undirected edge becomes two links.
CsrAdjacency make_adjacency(EdgeList graph);
/// Returns one edge per link, in link order.
EdgeList to_edge_list(const CsrAdjacency& adjacency, bool directed);

/// A mixing matrix, stored as one value per entry of a CsrAdjacency.
using Weights = std::vector<double>;

}  // namespace meshgrad
