#pragma once

#include <filesystem>

#include "topologies/topology.hpp"

namespace meshgrad {

/// Writes the graph, node names and weights (if connected) in the format of the extension of
/// `path`: .graphml, .dot, .mtx or .csv. Overwrites an existing file.
void export_topology(const Topology& topology, const std::filesystem::path& path);

}  // namespace meshgrad
