// Overrides that the lab page may apply to a lesson. Arbitrary keys cannot be set: each override is
// a number, a duration, an enumerated value, a formula or a rule, so none can name a file.
#pragma once

#include <array>
#include <string>

#include "sim/io/json.hpp"
#include "sim/lab/lesson.hpp"

namespace meshgrad {

/// The topology kinds whose only required parameter is the agent count.
inline constexpr auto kLabTopologyKinds =
    std::to_array<std::string_view>({"ring", "path", "star", "grid", "complete", "directed_ring",
                                     "exponential", "one_peer_exponential"});

/// Parses and validates a request body; its type is in sim/web/lab/data.d.ts.
ConfigNode parse_lab_overrides(const std::string& request);

/// Returns the lesson's scenario with `overrides` applied. It has one or two algorithms.
ConfigNode apply_lab_overrides(const Lesson& lesson, const ConfigNode& overrides);

/// Describes the settings of the overridden `document` that the page's controls do not show.
std::vector<std::string> collect_lab_warnings(const Lesson& lesson, const ConfigNode& overrides,
                                              const ConfigNode& document);

/// The values of the page's controls for `scenario`; null where a control cannot represent one.
Json serialize_controls(const Scenario& scenario);

}  // namespace meshgrad
