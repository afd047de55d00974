#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/page/embedded.hpp"
#include "sim/scenario/scenario.hpp"

namespace meshgrad {

/// The files of scenarios/lessons.
std::span<const EmbeddedFile> lesson_files();

/// A scenario that the lab can show, with what its `x-lesson` says.
struct Lesson {
  static constexpr int kMostAgents = 64;

  /// Takes the first point of a sweep, and tunes what asks for it. Its data stays in `parts`.
  Lesson(Value written, Parts& parts);

  /// As it was written, so that defaults still follow what the page changes.
  Value document;
  std::string title;
  std::string question;
  std::string exercise;
  std::string answer;
  std::string metric;  ///< the one to plot; empty for the best that the problem has
  /// What was changed to make it fit the lab.
  std::vector<std::string> remarks;
};

std::vector<Lesson> builtin_lessons(Parts& parts);

}  // namespace meshgrad
