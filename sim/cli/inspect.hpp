// The parts of `meshgrad inspect`. They build one JSON report, whose keys docs/theory.md lists.
#pragma once

#include "sim/io/json.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/theory/constants.hpp"

namespace meshgrad {

/// Returns the report for a data file. `document` has only a `problem` section.
Json describe_data_file(const ConfigNode& document);

void add_problem_constants(const Scenario& scenario, const theory::ProblemConstants& constants,
                           Json& report);

/// Adds predictions to `algorithms`, a JSON array with one object per algorithm of `scenario`.
void add_predictions(const Scenario& scenario, const theory::ProblemConstants& constants,
                     Json& algorithms);

/// Formats the report as text for a terminal.
std::string format_inspect_report(const Json& report);

}  // namespace meshgrad
