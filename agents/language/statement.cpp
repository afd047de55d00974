#include "agents/language/statement.hpp"

#include "sim/io/text_file.hpp"

namespace meshgrad {
namespace {

class BlockParser {
 public:
  explicit BlockParser(const ConfigNode& node) {
    const auto source = std::make_shared<const SourceText>(node.as_located_string());
    for (LineReader reader(source->value); reader.advance();) {
      const std::string_view code = reader.strip_comment();
      if (trim(code).empty()) continue;
      const std::size_t first = code.data() - source->value.data();
      lines_.push_back(
          {code.find_first_not_of(" \t"), ExpressionParser(source, first, first + code.size())});
    }
    if (lines_.empty()) node.throw_expected("statements such as x = mix(x) - step * grad(x)");
  }

  std::vector<Statement> parse_all() {
    std::vector<Statement> statements = parse_block(0);
    if (next_line_ < lines_.size()) throw make_indentation_error();
    return statements;
  }

 private:
  struct Line {
    std::size_t indent;
    ExpressionParser parser;
  };

  InputError make_indentation_error() const {
    return lines_[next_line_].parser.make_syntax_error("the indentation of an enclosing block");
  }

  bool has_next_at_indent(std::size_t indent) const {
    return next_line_ < lines_.size() && lines_[next_line_].indent == indent;
  }

  std::vector<Statement> parse_block(int depth) {
    const std::size_t indent = lines_[next_line_].indent;
    std::vector<Statement> statements;
    while (has_next_at_indent(indent)) {
      Line& line = lines_[next_line_++];
      statements.push_back(line.parser.accept("if") ? parse_conditional(line, depth + 1)
                                                    : parse_assignment(line.parser));
    }
    if (next_line_ < lines_.size() && lines_[next_line_].indent > indent)
      throw make_indentation_error();
    return statements;
  }

  static Statement parse_assignment(ExpressionParser& parser) {
    Statement statement{parser.parse_name("a statement: `name = expression` or `if condition:`")};
    parser.expect("=", "'='");
    statement.value = parser.parse_expression();
    parser.expect_end();
    return statement;
  }

  Statement parse_conditional(Line& line, int depth) {
    line.parser.check_depth(depth);
    Statement statement{.value = line.parser.parse_expression()};
    statement.then_branch = parse_branch(line, depth);
    if (!has_next_at_indent(line.indent)) return statement;
    if (lines_[next_line_].parser.accept("elif")) {
      statement.else_branch.push_back(parse_conditional(lines_[next_line_++], depth + 1));
    } else if (lines_[next_line_].parser.accept("else")) {
      statement.else_branch = parse_branch(lines_[next_line_++], depth);
    }
    return statement;
  }

  std::vector<Statement> parse_branch(Line& header, int depth) {
    header.parser.expect(":", "':' (write == to compare)");
    if (!header.parser.is_at_end()) return {parse_assignment(header.parser)};
    if (next_line_ == lines_.size() || lines_[next_line_].indent <= header.indent) {
      throw header.parser.make_syntax_error("a statement or an indented block");
    }
    return parse_block(depth);
  }

  std::vector<Line> lines_;
  std::size_t next_line_ = 0;
};

}  // namespace

std::vector<Statement> parse_statements(const ConfigNode& node) {
  return BlockParser(node).parse_all();
}

}  // namespace meshgrad
