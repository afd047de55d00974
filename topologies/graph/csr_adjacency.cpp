#include "topologies/graph/csr_adjacency.hpp"

#include <algorithm>
#include <numeric>

#include "topologies/graph/edge_list.hpp"

namespace meshgrad {
namespace {

/// Groups the links by sender with a counting sort.
void fill_links(const EdgeList& graph, CsrAdjacency& adjacency) {
  const auto for_each_link = [&](const auto& visit) {
    for (const auto& [from, to] : graph.edges) {
      if (from == to) continue;
      visit(from, to);
      if (!graph.directed) visit(to, from);
    }
  };
  std::vector<int>& offsets = adjacency.first_link;
  offsets.assign(graph.node_count + 1, 0);
  for_each_link([&](int from, int /*to*/) { ++offsets[from]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  adjacency.receiver.resize(offsets.back());
  for_each_link([&](int from, int to) { adjacency.receiver[--offsets[from]] = to; });
}

/// Sorts each sender's links by receiver, and removes duplicates in place.
void sort_links(CsrAdjacency& adjacency) {
  int link_count = 0;
  for (int i = 0; i < adjacency.agent_count(); ++i) {
    const auto receivers =
        std::span(adjacency.receiver).subspan(adjacency.first_link[i], adjacency.out_degree(i));
    std::ranges::sort(receivers);
    adjacency.first_link[i] = link_count;
    for (int previous = -1; const int to : receivers) {
      if (std::exchange(previous, to) != to) adjacency.receiver[link_count++] = to;
    }
  }
  adjacency.first_link.back() = link_count;
  adjacency.receiver.resize(link_count);
  adjacency.receiver.shrink_to_fit();
}

void fill_entries(CsrAdjacency& adjacency) {
  std::vector<int>& offsets = adjacency.first_entry;
  offsets.assign(adjacency.agent_count() + 1, 1);
  offsets[0] = 0;
  for (const int to : adjacency.receiver) ++offsets[to + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  adjacency.sender.resize(offsets.back());
  adjacency.entry_of_link.resize(adjacency.link_count());
  std::vector<int> last_filled = offsets;
  for (int i = 0; i < adjacency.agent_count(); ++i) {
    adjacency.sender[offsets[i]] = i;
    for (int link = adjacency.first_link[i]; link < adjacency.first_link[i + 1]; ++link) {
      adjacency.entry_of_link[link] = ++last_filled[adjacency.receiver[link]];
      adjacency.sender[adjacency.entry_of_link[link]] = i;
    }
  }
}

}  // namespace

CsrAdjacency make_adjacency(EdgeList graph) {
  CsrAdjacency adjacency;
  fill_links(graph, adjacency);
  graph = {};  // lowers the peak memory usage
  sort_links(adjacency);
  fill_entries(adjacency);
  return adjacency;
}

EdgeList to_edge_list(const CsrAdjacency& adjacency, bool directed) {
  EdgeList graph{adjacency.agent_count(), directed};
  graph.edges.reserve(adjacency.link_count());
  for (int from = 0; from < graph.node_count; ++from) {
    for (const int to : adjacency.get_receivers(from)) graph.edges.emplace_back(from, to);
  }
  return graph;
}

int CsrAdjacency::find_link(int from, int to) const {
  const std::span<const int> receivers = get_receivers(from);
  const auto it = std::ranges::lower_bound(receivers, to);
  return it != receivers.end() && *it == to ? static_cast<int>(&*it - receiver.data()) : -1;
}

}  // namespace meshgrad
