#pragma once

#include <algorithm>

#include "topologies/formats/graph_builder.hpp"

namespace meshgrad {

/// Lexer and state that the GML and DOT parsers share.
class GraphParser {
 public:
  explicit GraphParser(const GraphFile& file)
      : file_(file), builder_(file), remaining_(file.text) {}

 protected:
  /// Skips whitespace and comments (`#`, `//`, `/* */`) and returns the remaining text.
  std::string_view peek() {
    const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; };
    for (;;) {
      consume(std::ranges::find_if_not(remaining_, is_space) - remaining_.begin());
      if (remaining_.starts_with('#') || remaining_.starts_with("//")) {
        consume(remaining_.find_first_of("\r\n"));
        continue;
      }
      if (!remaining_.starts_with("/*")) return remaining_;
      const std::size_t end = remaining_.find("*/", 2);
      if (end == std::string_view::npos)
        throw InputError(errc::syntax_error, get_location(), "comment has no closing '*/'.");
      consume(end + 2);
    }
  }

  std::string_view consume(std::size_t size) {
    const std::string_view consumed = remaining_.substr(0, size);
    for (const char character : consumed) {
      remaining_.remove_prefix(1);
      if (character == '\n' || (character == '\r' && !remaining_.starts_with('\n'))) ++line_;
    }
    return consumed;
  }

  /// Consumes `symbol` and returns true if it is the next token.
  bool accept(std::string_view symbol) {
    return peek().starts_with(symbol) && !consume(symbol.size()).empty();
  }

  void require(std::string_view symbol) {
    if (!accept(symbol)) throw_expected(quote_text(symbol));
  }

  [[noreturn]] void throw_expected(std::string_view description) {
    const std::string_view line = peek().substr(0, peek().find_first_of("\r\n"));
    throw InputError(errc::syntax_error, get_location(), "found {}; expected {}.",
                     line.empty() ? "the end of the file" : quote_text(line), description);
  }

  SourceLocation get_location() const { return file_.get_location(line_); }

  const GraphFile& file_;
  GraphBuilder builder_;
  std::string_view remaining_;
  int line_ = 1;
  bool directed_ = false;
};

}  // namespace meshgrad
