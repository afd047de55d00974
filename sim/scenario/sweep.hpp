#pragma once

#include <string>
#include <vector>

#include "sim/config/config_node.hpp"

namespace meshgrad {

/// The parsed `sweep` section: a grid of parameter values. The last key varies fastest.
class Sweep {
 public:
  /// A null `section` gives a single point with no overrides.
  explicit Sweep(const ConfigNode* section);

  int point_count() const { return point_count_; }
  /// Returns the dotted keys in column order.
  std::vector<std::string> get_keys() const;
  /// Returns each key's value in base units, or its label.
  std::vector<std::string> get_csv_values(int point) const;
  /// Returns text such as "network.latency = 10ms, topology = ring".
  std::string describe_point(int point) const;

  /// One dimension of the grid: a single key or several zipped keys.
  struct Axis {
    int get_index(int point) const { return point / stride % static_cast<int>(labels.size()); }

    std::string name;
    std::vector<std::string> labels;     ///< as in the source
    std::vector<double> numeric_values;  ///< of the first key, in base units; empty if any is text
    int stride;                          ///< difference in point index between consecutive values
  };
  /// The last axis varies fastest.
  std::vector<Axis> get_axes() const;

  void apply_point(int point, ConfigNode& document) const;

 private:
  struct SweepValue {
    ConfigNode node;
    std::string label;
    std::string csv_value;
  };
  struct SweptKey {
    std::string path;
    std::vector<SweepValue> values;
    int axis;  ///< shared by zipped keys
  };

  void add_key(const ConfigNode& entry, int axis);
  void zip_keys(const ConfigNode& request);
  void count_points(const ConfigNode& section);
  const SweepValue& get_value(const SweptKey& key, int point) const;

  std::vector<SweptKey> keys_;
  std::vector<int> strides_;  ///< indexed by axis
  int point_count_ = 1;
};

}  // namespace meshgrad
