// Each target passes bytes to a parser and checks invariants of the result. An InputError is the
// expected way to reject an input; any other exception is a bug.
#pragma once

#include <stdexcept>
#include <string>

namespace meshgrad::fuzz {

void fuzz_rule(const std::string& input);
void fuzz_formula(const std::string& input);
void fuzz_units(const std::string& input);
void fuzz_yaml(const std::string& input);
void fuzz_frames(const std::string& input);
/// The extension of `file_name` selects the reader.
void fuzz_graph_file(const std::string& file_name, const std::string& input);
void fuzz_data_file(const std::string& file_name, const std::string& input);

inline void check_invariant(bool condition, const char* description) {
  if (!condition) throw std::logic_error(std::string("it should hold that ") + description);
}

}  // namespace meshgrad::fuzz
