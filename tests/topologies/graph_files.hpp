// Helpers for tests that read graph files.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "tests/support/helpers.hpp"
#include "topologies/topology.hpp"

namespace meshgrad::testing {

using Names = std::vector<std::string>;

inline Topology parse_topology(const std::string& text) {
  return {parse_topology_options(parse_section(text, get_topology_schema())), CounterRng(1)};
}

/// `options` holds additional YAML entries of the topology section, such as `radius: 2`.
inline Topology read_graph(const std::string& path, const std::string& options = "") {
  return parse_topology(fmt::format("{{kind: file, path: '{}', {}}}", path, options));
}

inline Topology parse_graph_file(const std::string& name, const std::string& text,
                                 const std::string& options = "") {
  return read_graph(TemporaryDirectory().write_file(name, text), options);
}

/// Lists the edges by node name in link order: `a-b a-c`, or `a>b` if directed.
inline std::string format_edges(const Topology& topology) {
  const CsrAdjacency& adjacency = topology.adjacency();
  std::string text;
  for (int link = 0; link < adjacency.link_count(); ++link) {
    const int from = adjacency.get_link_sender(link);
    const int to = adjacency.receiver[link];
    if (!topology.is_directed() && to < from) continue;
    text += fmt::format("{}{}{}{}", text.empty() ? "" : " ", topology.get_agent_name(from),
                        topology.is_directed() ? '>' : '-', topology.get_agent_name(to));
  }
  return text;
}

inline std::string get_sample_network_path(const std::string& name) {
  return MESHGRAD_SOURCE_DIR "/scenarios/networks/" + name;
}

}  // namespace meshgrad::testing
