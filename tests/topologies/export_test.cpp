#include "topologies/formats/export.hpp"

#include "sim/io/text_file.hpp"
#include "tests/topologies/graph_files.hpp"

namespace meshgrad::testing {
namespace {

std::string export_to_string(const Topology& topology, const std::string& name) {
  const TemporaryDirectory directory;
  export_topology(topology, directory.get_path(name));
  return read_text_file(directory.get_path(name));
}

void check_round_trip(const Topology& topology) {
  for (const std::string name : {"g.graphml", "g.dot", "g.mtx", "g.csv"}) {
    CAPTURE(name);
    const Topology imported = parse_graph_file(name, export_to_string(topology, name));
    CHECK(imported.agent_count() == topology.agent_count());
    CHECK(imported.is_directed() == topology.is_directed());
    CHECK(imported.names() == topology.names());
    CHECK(format_edges(imported) == format_edges(topology));
  }
  if (!topology.is_connected()) return;
  // Only Matrix Market can be read as weights, and the graph must then be the same.
  const TemporaryDirectory directory;
  export_topology(topology, directory.get_path("w.mtx"));
  CHECK(read_graph(directory.get_path("w.mtx"), "weights: " + directory.get_path("w.mtx"))
            .weights() == topology.weights());
}

}  // namespace

TEST_SUITE("topologies") {
  TEST_CASE("an exported graph round-trips in every format") {
    for (const std::string section :
         {"{kind: ring, nodes: 12}", "{kind: exponential, nodes: 5}", "{kind: ring, nodes: 1}",
          "{kind: directed_ring, nodes: 2}", "{kind: edges, edges: [[1, 2]], nodes: 4}",
          "{kind: ring, nodes: 3, weights: [[0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]}"}) {
      CAPTURE(section);
      check_round_trip(parse_topology(section));
    }
    check_round_trip(parse_graph_file("g.dot", "graph { 10 -- 2 -- 1.0 -- 1 }"));
  }

  TEST_CASE("node names with special characters round-trip") {
    std::string text = "graph [";
    int id = 0;
    for (const std::string label :
         {"=1+1", "'quoted", "a,b;c", "say &quot;x&quot;", "<b>&amp;amp;</b>", "back\\", "\\N",
          "two&#10;lines&#13;", "&#10;indented ", " padded ", "#hash", "%", "a # b", "{x}", "-",
          "São", "source"}) {
      text +=
          fmt::format(R"( node [ id {0} label "{1}" ] edge [ source 0 target {0} ])", id++, label);
    }
    check_round_trip(parse_graph_file("g.gml", text + " ]"));
  }

  TEST_CASE("export escapes formulas and markup, and rejects control characters in XML") {
    const Topology graph = parse_graph_file("g.csv", "from,to\n=SUM(A1),<i>\n");
    CHECK(export_to_string(graph, "g.csv").contains("\n'=SUM(A1),<i>,undirected,0.5,0.5\n"));
    CHECK(export_to_string(graph, "g.graphml").contains(">&#60;i&#62;<"));
    check_error([] { export_to_string(parse_graph_file("g.txt", "a\x01 b\n"), "g.graphml"); },
                errc::unsupported_format, {"'a\\x01'"});
  }

  TEST_CASE("weights are exported at full precision for both directions") {
    // The hub's row of W has three entries of 1/3, and each leaf's row has two of 1/2.
    const Topology star = parse_topology("{kind: star, nodes: 3, weights: uniform}");
    CHECK(export_to_string(star, "g.csv").contains("\n1,1,undirected,0.5,\n"));
    CHECK(export_to_string(star, "g.csv").contains("\n0,2,undirected,0.5,0.3333333333333333\n"));
    CHECK(export_to_string(star, "g.mtx").contains("\n1 3 0.3333333333333333\n2 2 0.5\n2 1 0.5\n"));
    CHECK(
        export_to_string(star, "g.dot")
            .contains(R"(0 -- 1 [ mixing_weight="0.5" mixing_weight_back="0.3333333333333333" ])"));
    CHECK(export_to_string(star, "g.graphml")
              .contains(R"(target="1"><data key="weight">0.5</data>)"));
  }

  TEST_CASE("GraphML and DOT exports preserve node positions") {
    const Topology geographic = parse_graph_file("p.csv", "name,lat,lon\na,1.25,-3\n", "radius: 1");
    const Topology planar = parse_topology("{kind: geometric, nodes: 3, radius: 2}");
    for (const std::string name : {"g.graphml", "g.DOT"}) {
      const NodePositions positions =
          parse_graph_file(name, export_to_string(geographic, name)).positions();
      CHECK(positions.geographic);
      CHECK(positions.by_node.at(0)->y == 1.25);
      CHECK(parse_graph_file(name, export_to_string(planar, name)).positions().by_node.at(2)->x ==
            planar.positions().by_node.at(2)->x);
    }
  }

  TEST_CASE("export rejects an unknown extension and a missing directory") {
    const Topology ring = parse_topology("{kind: ring, nodes: 3}");
    const TemporaryDirectory directory;
    check_error([&] { export_topology(ring, directory.get_path("g.png")); },
                errc::unsupported_format, {"'.png'", ".graphml"});
    CHECK(!std::filesystem::exists(directory.get_path("g.png")));
    check_error([&] { export_topology(ring, directory.get_path("g.csv.gz")); },
                errc::unsupported_format, {"'.gz'"});
    check_error([&] { export_topology(ring, directory.get_path("no/g.csv")); },
                errc::unwritable_file, {"no/g.csv"});
  }
}

}  // namespace meshgrad::testing
