// Assertions and fixtures shared by the test suites.
#pragma once

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <initializer_list>
#include <random>
#include <string>

#include "sim/config/config_schema.hpp"
#include "sim/config/yaml.hpp"

namespace meshgrad::testing {

inline ConfigNode parse_node(const std::string& text) { return parse_yaml(text, "test.yaml"); }

inline ConfigNode parse_section(const std::string& text, const SectionSchema& schema) {
  return validate_section(parse_node(text), schema);
}

/// Approximate equality with a relative tolerance and no absolute tolerance.
inline doctest::Approx approx(double expected, double tolerance = 1e-12) {
  return doctest::Approx(expected).epsilon(tolerance).scale(1e-300);
}

/// Kolmogorov-Smirnov test of `samples` against `cdf`, at the 0.1% level.
inline void check_distribution(std::vector<double> samples, double (*cdf)(double)) {
  std::ranges::sort(samples);
  const auto count = static_cast<double>(samples.size());
  REQUIRE(count >= 100);
  double max_deviation = 0;
  for (int i = 0; i < count; ++i) {
    max_deviation = std::max(max_deviation, std::abs(cdf(samples[i]) - (i + 0.5) / count));
  }
  CHECK(max_deviation < 1.95 / std::sqrt(count));
}

/// Checks that `action` throws an InputError with `code`. Each of `fragments` must occur in the
/// error's location or in one of its values; the wording of the message is not searched.
inline void check_error(const std::function<void()>& action, ErrorCode code,
                        std::initializer_list<std::string_view> fragments = {}) {
  try {
    action();
  } catch (const InputError& error) {
    INFO(std::string(error.what()));
    CHECK(std::string(error.code().name) == std::string(code.name));
    const std::string fields =
        fmt::format("{}\n{}", format_location(error.location()), fmt::join(error.values(), "\n"));
    for (const std::string_view fragment : fragments) {
      CHECK_MESSAGE(fields.contains(fragment), "no field contains: ", std::string(fragment));
    }
    return;
  }
  FAIL_CHECK("expected the error ", std::string(code.name), ", but nothing was thrown");
}

/// Creates a unique directory and removes it recursively on destruction.
class TemporaryDirectory {
 public:
  TemporaryDirectory()
      : directory_(std::filesystem::temp_directory_path() /
                   ("meshgrad-test-" + std::to_string(std::random_device()()))) {
    std::filesystem::create_directories(directory_);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
  }

  std::string get_path(const std::string& name) const { return (directory_ / name).string(); }

  /// Returns the file's path.
  std::string write_file(const std::string& name, const std::string& bytes) const {
    std::ofstream(get_path(name), std::ios::binary) << bytes;
    return get_path(name);
  }

 private:
  std::filesystem::path directory_;
};

}  // namespace meshgrad::testing
