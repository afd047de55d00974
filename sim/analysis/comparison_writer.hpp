#pragma once

#include "sim/analysis/comparison.hpp"
#include "sim/io/output_file.hpp"
#include "sim/results/output_directory.hpp"

namespace meshgrad {

/// Writes comparison.csv, comparison.md and comparison.tex, one sweep point at a time.
class ComparisonWriter {
 public:
  ComparisonWriter(const OutputDirectory& directory, const StudyManifest& manifest);

  void write(const Comparison& comparison);

 private:
  const StudyManifest& manifest_;
  OutputFile csv_;
  OutputFile markdown_;
  OutputFile latex_;
};

}  // namespace meshgrad
