#pragma once

#include "sim/datasets/load.hpp"
#include "tests/support/helpers.hpp"

namespace meshgrad::testing {

using DenseRows = std::vector<std::vector<double>>;

/// `keys` holds the YAML entries of a problem section, without `kind`.
inline DatasetOptions make_dataset_options(const std::string& keys) {
  ConfigNode section = parse_section("{" + keys + "}", {get_data_file_parameters()});
  return parse_dataset_options(section);
}

inline LoadedData load_uncached(const std::string& keys) {
  DatasetCache cache;
  return *load_data(make_dataset_options(keys), cache);
}

/// Returns each row as its features followed by its label.
inline DenseRows expand_rows(const LoadedData& data) {
  DenseRows rows;
  for (int r = 0; r < data.dataset.row_count(); ++r) {
    std::vector<double>& row = rows.emplace_back(data.dataset.feature_count);
    data.dataset.for_each_entry(r, [&](int column, double value) { row[column] = value; });
    row.push_back(data.dataset.labels[r]);
  }
  return rows;
}

}  // namespace meshgrad::testing
