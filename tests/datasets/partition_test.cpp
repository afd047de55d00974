#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "sim/datasets/shards.hpp"
#include "tests/datasets/dataset_helpers.hpp"
#include "tests/problems/problem_helpers.hpp"

namespace meshgrad::testing {
namespace {

Shards make_shards(const std::string& text, int agent_count) {
  ConfigNode section = parse_section(text, get_problem_schema());
  DatasetCache cache;
  return partition_rows(*load_data(parse_dataset_options(section), cache), {},
                        parse_shard_options(section), agent_count, CounterRng(1));
}

DoubleVector make_cyclic_labels(int row_count, int class_count) {
  DoubleVector labels(row_count);
  for (int row = 0; row < row_count; ++row) labels[row] = row % class_count;
  return labels;
}

Partition make_partition(const std::string& text, const DoubleVector& labels, int agent_count) {
  const ConfigNode section = parse_section("{partition: " + text + "}", {get_shard_parameters()});
  return {parse_shard_options(section).partition, labels, agent_count, CounterRng(1)};
}

}  // namespace

TEST_SUITE_BEGIN("datasets");

TEST_CASE("contiguous, iid and by_label partitions assign every row") {
  const TemporaryDirectory directory;
  std::string rows;
  for (int row = 0; row < 50; ++row) rows += fmt::format("{} 1:{}\n", row % 2, row);
  const std::string keys =
      "{kind: logistic, intercept: false, data: " + directory.write_file("d", rows);
  const Shards contiguous = make_shards(keys + ", partition: contiguous}", 4);
  CHECK(contiguous.offsets == std::vector{0, 12, 25, 37, 50});
  CHECK(std::ranges::is_sorted(contiguous.train.values));
  const Shards shuffled = make_shards(keys + "}", 4);
  CHECK(shuffled.train.values != contiguous.train.values);
  CHECK(std::ranges::is_permutation(shuffled.train.values, contiguous.train.values));
  const Shards sorted = make_shards(keys + ", partition: by_label}", 4);
  CHECK(std::ranges::is_sorted(sorted.train.labels));
  CHECK(std::ranges::is_permutation(sorted.train.values, contiguous.train.values));
  // 0 to 49 have mean 24.5 and variance (50² − 1)/12.
  CHECK(make_shards(keys + ", partition: contiguous, standardize: true}", 4).train.values[0] ==
        approx(-24.5 / std::sqrt(2499.0 / 12)));
  CHECK(make_shards(keys + ", rows: 8}", 4).offsets == std::vector{0, 2, 4, 6, 8});
  check_error([&] { make_shards(keys + ", rows: 51}", 4); }, errc::out_of_range,
              {"rows", "\n51\n50"});
  check_error([&] { make_shards(keys + ", rows: 3}", 4); }, errc::size_mismatch, {"\n3\n4"});
}

TEST_CASE("by_label gives equal shards with at most two classes each") {
  const DoubleVector labels = make_cyclic_labels(1300, 10);
  const Partition partition = make_partition("by_label", labels, 52);
  for (int agent = 0; agent < 52; ++agent) {
    REQUIRE(partition.offsets[agent + 1] == 25 * (agent + 1));
    std::set<double> classes;
    for (int j = 0; j < 25; ++j) classes.insert(labels[partition.row_order[25 * agent + j]]);
    CHECK(classes.size() <= 2);
  }
}

TEST_CASE("dirichlet assigns every row and leaves no shard empty") {
  for (const char* alpha : {"1e-9", "0.01", "1", "1e9"}) {
    for (const int agent_count : {1, 7, 60}) {
      Partition partition = make_partition(fmt::format("{{kind: dirichlet, alpha: {}}}", alpha),
                                           make_cyclic_labels(60, 3), agent_count);
      for (int i = 0; i < agent_count; ++i) CHECK(partition.offsets[i] < partition.offsets[i + 1]);
      CHECK(partition.offsets.back() == 60);
      CHECK(std::set(partition.row_order.begin(), partition.row_order.end()).size() == 60);
    }
  }
  check_error([] { make_partition("dirichlet", {0.5, 1.5, 2.5}, 2); }, errc::invalid_labels,
              {"partition"});
}

TEST_CASE("dirichlet class proportions have the variance of the Beta distribution") {
  // With two agents a proportion is Beta(α, α), whose variance is 1/(8α + 4).
  constexpr int kClassCount = 600;
  constexpr int kRowsPerClass = 50;
  const DoubleVector labels = make_cyclic_labels(kClassCount * kRowsPerClass, kClassCount);
  for (const double alpha : {0.1, 2.0}) {
    const Partition partition =
        make_partition(fmt::format("{{kind: dirichlet, alpha: {}}}", alpha), labels, 2);
    DoubleVector proportions(kClassCount);
    for (int j = 0; j < partition.offsets[1]; ++j)
      proportions[partition.row_order[j] % kClassCount] += 1.0 / kRowsPerClass;
    double variance = 0;
    for (const double proportion : proportions)
      variance += (proportion - 0.5) * (proportion - 0.5) / kClassCount;
    CHECK(variance == approx(1 / (8 * alpha + 4), 0.12));
  }
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
