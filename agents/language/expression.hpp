#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/config/config_node.hpp"

namespace meshgrad {

/// The text of an expression or a rule.
using SourceText = Located<std::string>;

/// Syntax tree node of a rule, step-size or cost expression. Operators are represented as calls.
struct Expression {
  enum class Kind { number, name, call };

  /// Returns an InputError whose last value is the source line, with a caret under this node.
  template <class... Values>
  InputError make_error(ErrorCode code, fmt::format_string<Values...> format,
                        const Values&... values) const {
    return InputError(code, get_location(), format, values...).with_note(format_excerpt());
  }
  bool reads_variable(std::string_view variable) const;
  /// Zero-based line within `source`.
  int get_line() const;
  SourceLocation get_location() const;
  std::string format_excerpt() const;

  Kind kind = Kind::number;
  double number = 0;
  std::string name{};  ///< of the variable, the function or the operator
  std::vector<Expression> arguments{};
  std::shared_ptr<const SourceText> source{};
  std::size_t position = 0;
  int depth = 1;
};

/// Lexer and precedence-climbing parser for the byte range [begin, end) of a source text.
class ExpressionParser {
 public:
  ExpressionParser(std::shared_ptr<const SourceText> source, std::size_t begin, std::size_t end);

  Expression parse_expression(int min_precedence = 1);
  /// Parses an identifier; `description` names the expected input in the error message.
  Expression parse_name(std::string_view description);
  /// Consumes the next token if it equals `token`.
  bool accept(std::string_view token);
  void expect(std::string_view token, std::string_view description);
  void expect_end() const;
  bool is_at_end() const { return token_.empty(); }
  /// Returns a syntax error at the next token; `description` names the expected input.
  InputError make_syntax_error(std::string_view description) const;
  /// Throws if `depth` exceeds the limit that bounds the recursion of the compiler.
  void check_depth(int depth) const;

 private:
  void advance_token();
  Expression parse_operand();
  Expression peek_token() const {
    return {.name = std::string(token_), .source = source_, .position = position_};
  }
  Expression consume_token(Expression::Kind kind);
  void add_argument(Expression& call, Expression argument) const;

  std::shared_ptr<const SourceText> source_;
  std::size_t position_;
  std::size_t end_;
  std::string_view token_;
  int nesting_ = 0;
};

/// Parses a scalar node that contains exactly one expression.
Expression parse_formula(const ConfigNode& node);

bool is_rule_identifier(std::string_view text);
void check_arity(const Expression& call, int min_count, int max_count);

}  // namespace meshgrad
