#include "sim/network/measured_latency.hpp"

#include "tests/topologies/graph_files.hpp"

namespace meshgrad::testing {
namespace {

using Latencies = std::vector<Nanoseconds>;

Latency parse_options(const Topology& topology, const std::string& options) {
  return parse_latency(parse_section("{" + options + "}", get_latency_schema()), topology);
}

Latencies sample_links(const Topology& topology, const std::string& options) {
  Latencies latencies(topology.adjacency().link_count());
  parse_options(topology, options).distribution->sample_batch(CounterRng(1), 0, latencies);
  return latencies;
}

Latencies compute_by_distance(const Topology& topology, const std::string& options = "") {
  return sample_links(topology, "kind: distance, " + options);
}

Latencies read_matrix(const Topology& topology, const std::string& text,
                      const std::string& options = "") {
  const TemporaryDirectory directory;
  const std::string path = directory.write_file("t.csv", text);
  return sample_links(topology, fmt::format("kind: matrix, path: '{}', {}", path, options));
}

Latencies from_ms(Latencies times) {
  for (Nanoseconds& time : times) time *= kMillisecond;
  return times;
}

Topology make_node_pair(const std::string& a, const std::string& b) {
  return parse_graph_file("g.dot", fmt::format("digraph {{ a [{}] b [{}] a -> b }}", a, b));
}

/// Links in order: a to b, b to a, b to c, c to b.
Topology make_path_abc() { return parse_graph_file("g.txt", "a b\nb c\n"); }

}  // namespace

TEST_SUITE("network") {
  TEST_CASE("geographic latency uses the great-circle distance") {
    // Half the Earth's circumference, 6371 km x pi, takes 100.075434 ms at 200,000 km/s.
    CHECK(compute_by_distance(make_node_pair("lat=0 lon=0", "lat=0 lon=180")) ==
          Latencies{100'075'434});
    CHECK(compute_by_distance(make_node_pair("lat=0 lon=0", "lat=45 lon=90")) ==
          Latencies{50'037'717});
    // One third of that distance across the pole, and 1/180 of it across the antimeridian.
    CHECK(compute_by_distance(make_node_pair("lat=60 lon=10", "lat=60 lon=-170")) ==
          Latencies{33'358'478});
    CHECK(compute_by_distance(make_node_pair("lat=0 lon=179.5", "lat=0 lon=-179.5")) ==
          Latencies{555'975});
    check_error([] { compute_by_distance(make_node_pair("lat=100 lon=0", "lat=0 lon=0")); },
                errc::out_of_range, {"'a'", "100"});
  }

  TEST_CASE("planar coordinates require a scale") {
    const Topology pair = make_node_pair("x=0 y=0", "x=3 y=4");
    CHECK(compute_by_distance(pair, "scale: 200km") == from_ms({5}));
    CHECK(compute_by_distance(pair, "scale: 1m, speed: 1km/s, detour: 2, base: 1ms") ==
          from_ms({11}));
    CHECK(compute_by_distance(pair, "scale: 299792458m, speed: 0.5c") == Latencies{10 * kSecond});
    check_error([&] { compute_by_distance(pair); }, errc::missing_key, {"scale"});
    check_error([&] { compute_by_distance(pair, "scale: 1m, speed: 200000"); }, errc::invalid_value,
                {"speed", "km/s"});
    check_error([&] { compute_by_distance(pair, "scale: 1e30km"); }, errc::out_of_range);
  }

  TEST_CASE("a link to a node without coordinates uses the `missing` option") {
    const Topology graph = parse_graph_file("g.dot", R"(digraph {
      a [pos="0,0"] b [pos="0,0"] c [pos="2,0"] d [pos="6,0"] e [pos="36,0"]
      a -> b -> c -> d -> e -> lost })");
    CHECK(compute_by_distance(graph, "scale: 200km") == from_ms({0, 2, 4, 30, 4}));
    CHECK(compute_by_distance(graph, "scale: 200km, base: 1ms") == from_ms({1, 3, 5, 31, 5}));
    CHECK(compute_by_distance(graph, "scale: 200km, missing: 7ms") == from_ms({0, 2, 4, 30, 7}));
    CHECK(parse_options(graph, "kind: distance, scale: 1m")
              .imputation_warning.value()
              .starts_with("1 of 5"));
    CHECK_FALSE(parse_options(make_node_pair("x=0 y=0", "x=3 y=4"), "kind: distance, scale: 1m")
                    .imputation_warning);
    check_error([&] { compute_by_distance(graph, "scale: 1m, missing: refuse"); },
                errc::missing_value, {"'lost'", "median"});
    check_error([&] { compute_by_distance(graph, "scale: 1m, missing: mean"); },
                errc::invalid_value, {"'mean'", "median"});
    check_error([] { compute_by_distance(make_node_pair("lat=0 lon=0", "")); }, errc::missing_value,
                {"missing: ", "'b'"});
    check_error([] { compute_by_distance(make_path_abc()); }, errc::missing_coordinates);
  }

  TEST_CASE("a latency matrix parses identically from CSV, TSV, whitespace and JSON formats") {
    for (const std::string text :
         {",c,b,a\nb,30,1,12\na,99,10,1\nc,1,32,99\n",
          "Source;a;b;c\r\na;;10,0;99\r\nb;12;;30\r\nc;99;32;\r\n",
          "\"a\" \"b\" \"c\"\n\"a\" 0 10 NA\n\"b\" 12 0 30\n\"c\" NA 32 0\n",
          "\ta\tb\tc\na\t\t10 ms\t\nb\t0.012s\t\t30\nc\t\t32\t\n", "0 10 99\n12 0 30\n99 32 0\n",
          "Round trips,,,\n\nsite,A,B,C\na,,10,99\nb,12,,30\nc,99,32,\n",
          R"({"a": {"B": "10", "c": "n/a"}, "b": {"a": 12, "c": 30}, "c": {"b": 32}} // ms)",
          R"({"unit": "ms", "data": {"c": {"b": 32}, "b": {"a": 12, "c": 30}, "a": {"b": 10}}})"}) {
      CAPTURE(text);
      CHECK(read_matrix(make_path_abc(), text) == from_ms({5, 6, 15, 16}));
    }
  }

  TEST_CASE("the `unit` and `round_trip` options scale a latency matrix") {
    const Topology pair = parse_topology("{kind: path, nodes: 2}");
    CHECK(read_matrix(pair, "0 4\n6 0\n", "unit: us") == Latencies{2000, 3000});
    CHECK(read_matrix(pair, "0 4\n6 0\n", "round_trip: false") == from_ms({4, 6}));
  }

  TEST_CASE("a blank cell falls back to the reverse direction, then to `missing`") {
    for (const std::string blank : {"", "-", "N/A", "-1", "0"}) {
      CAPTURE(blank);
      const std::string text = fmt::format(",a,b,c\na,0,{0},8\nb,12,0,{0}\nc,8,{0},0\n", blank);
      CHECK(read_matrix(make_path_abc(), text) == from_ms({6, 6, 6, 6}));
      CHECK(read_matrix(make_path_abc(), text, "missing: 9ms") == from_ms({6, 6, 9, 9}));
      check_error([&] { read_matrix(make_path_abc(), text, "missing: refuse"); },
                  errc::missing_value, {"'b' and 'c'"});
    }
  }

  TEST_CASE("agents are matched to sites") {
    const std::string text = ",Oslo,Rome\nOslo,2,40\nRome,44,\n";
    const Topology two_agents = parse_topology("{kind: path, nodes: 2}");
    const Topology three_agents = parse_topology("{kind: path, nodes: 3}");
    CHECK(read_matrix(two_agents, text) == from_ms({20, 22}));
    CHECK(read_matrix(two_agents, ",1,0\n1,0,40\n0,44,0\n") == from_ms({22, 20}));
    CHECK(read_matrix(three_agents, text, "sites: [Rome, Oslo, Oslo]") == from_ms({22, 20, 1, 1}));
    check_error([&] { read_matrix(three_agents, text); }, errc::size_mismatch, {"t.csv\n2\n3"});
    check_error([&] { read_matrix(two_agents, text, "sites: [Oslo]"); }, errc::size_mismatch,
                {"sites", "2 agents"});
    check_error([&] { read_matrix(two_agents, text, "sites: [Rome, Rome]"); }, errc::missing_value,
                {"'Rome'"});
    check_error([&] { read_matrix(parse_graph_file("g.txt", "Oslo Roma\n"), text); },
                errc::unknown_name, {"'Roma'", "'Rome'"});
  }

  TEST_CASE("a malformed latency matrix is rejected") {
    const auto check_matrix = [](const std::string& text, ErrorCode code,
                                 std::initializer_list<std::string_view> fragments) {
      CAPTURE(text);
      check_error([&] { read_matrix(make_path_abc(), text); }, code, fragments);
    };
    check_matrix(",a,b\na,0,fast\nb,1,0\n", errc::invalid_value, {"t.csv:2", "'fast'"});
    check_matrix(",a,b\na,0,1\nb,1\n", errc::size_mismatch, {"t.csv:3", "\n2"});
    check_matrix(",a,b\na,0,-5\nb,1,0\n", errc::out_of_range, {"t.csv:2", "'a'", "'b'"});
    check_matrix(",a,b\na,0,1\na,1,0\n", errc::duplicate_name, {"t.csv:3", "'a'"});
    check_matrix(",a,a\na,0,1\nb,1,0\n", errc::duplicate_name, {"t.csv:1", "'a'"});
    check_matrix(",a,bb\na,0,1\nb,1,0\n", errc::unknown_name, {"t.csv:1", "'bb'", "'b'"});
    check_matrix(",a,b\na,0,1\nb,1,0\nAverage,1,1\n", errc::ambiguous_input,
                 {"t.csv:4", "Average"});
    check_matrix(";a;b\na;0,5;1.200\nb;1;0\n", errc::ambiguous_input, {"t.csv:2"});
    check_matrix(R"({"a": {"b": 1}, "a": {"b": 2}})", errc::duplicate_key, {"'a'"});
    check_matrix(R"({"a": {"b": [1]}})", errc::invalid_value, {"'a'", "'b'"});
    check_matrix(R"({"data": [{"b": 1}]})", errc::unsupported_format, {"t.csv"});
    check_matrix("0 1 2\n1 0 2\n", errc::size_mismatch, {"2\n3"});
    check_matrix(R"({"a": {"b": 1, "b": 2}})", errc::duplicate_key, {"'b'"});
    check_matrix(R"({"a": {"b": 1})", errc::syntax_error, {"line 1"});
  }
}

}  // namespace meshgrad::testing
