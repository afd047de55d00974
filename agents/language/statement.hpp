#pragma once

#include <optional>
#include <vector>

#include "agents/language/expression.hpp"

namespace meshgrad {

/// `target = value`, or, without a target, `if value:` with its two branches.
struct Statement {
  std::optional<Expression> target{};
  Expression value{};
  std::vector<Statement> then_branch{};
  std::vector<Statement> else_branch{};
};

/// Parses one statement per line. `if`, `elif` and `else` blocks are indented; `#` is a comment.
std::vector<Statement> parse_statements(const ConfigNode& node);

/// Calls `visit` on each statement in pre-order, including nested ones.
template <class Visit>
void for_each_statement(const std::vector<Statement>& statements, const Visit& visit) {
  for (const Statement& statement : statements) {
    visit(statement);
    for_each_statement(statement.then_branch, visit);
    for_each_statement(statement.else_branch, visit);
  }
}

}  // namespace meshgrad
