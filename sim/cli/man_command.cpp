// Generates the man page from the declarations of the command-line parser.
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "sim/cli/commands.hpp"
#include "sim/core/version.hpp"

namespace meshgrad {
namespace {

constexpr std::string_view kManPageFooter = R"(.SH EXIT STATUS
0 on success, even if a run diverged or stalled; 2 for invalid input;
1 for any other failure.
.SH ENVIRONMENT
.TP
.B MESHGRAD_DATA
Colon-separated search path for named data sets such as a9a.
.SH FILES
Paths are relative to the installation prefix, such as /usr.
.TP
.I share/meshgrad/scenarios
Commented examples, studies and lessons. Begin with quickstart.yaml.
.TP
.I share/meshgrad/rules
The source of the built-in algorithms.
.TP
.I share/meshgrad/scenario.schema.json
The JSON Schema of scenarios.
.TP
.I share/doc/meshgrad
The manual, in Markdown. Begin with docs/tutorial.md.
.SH EXAMPLE
.nf
meshgrad new mine.yaml
meshgrad run mine.yaml \-\-set network.loss=10%
.fi
)";

std::string escape_roff(std::string text) {
  boost::algorithm::replace_all(text, "\\", "\\e");
  boost::algorithm::replace_all(text, "-", "\\-");
  return "\\&" + text;
}

std::vector<const CLI::Option*> get_options_except_help(const CLI::App& command) {
  return command.get_options([&](const auto* option) { return option != command.get_help_ptr(); });
}

/// Formats "--name VALUE". A positional argument has no name, and a flag has no value.
std::string format_option_syntax(const CLI::Option& option, const std::string& name) {
  const std::string type = option.get_type_name();
  std::string value = fmt::format("\\fI{}\\fR", type.substr(0, type.find(':')));
  if (option.get_positional()) return value;
  return fmt::format("\\fB{}\\fR{}", escape_roff(name),
                     option.get_items_expected_max() > 0 ? "\\ " + value : "");
}

void print_options(const CLI::App& command) {
  for (const CLI::Option* option : get_options_except_help(command)) {
    const std::string names = fmt::format("--{}", fmt::join(option->get_lnames(), ", --"));
    fmt::print(".TP\n{}\n{}.\n", format_option_syntax(*option, names),
               escape_roff(option->get_description()));
  }
}

}  // namespace

void execute_man_command(const CLI::App& app) {
  fmt::print(
      ".TH MESHGRAD 1 \"\" \"meshgrad {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n"
      "meshgrad \\- a network simulator for decentralized optimization\n.SH SYNOPSIS\n",
      get_version());
  for (const CLI::App* command : app.get_subcommands({})) {
    fmt::print(".B meshgrad {}\n", command->get_name());
    for (const CLI::Option* option : get_options_except_help(*command)) {
      const std::string syntax = format_option_syntax(*option, option->get_name());
      fmt::print("{}\n", option->get_required() ? syntax : fmt::format("[{}]", syntax));
    }
    fmt::print(".br\n");
  }
  fmt::print(".SH DESCRIPTION\n{}\nEvery command takes\n.BR \\-\\-help .\n",
             escape_roff(app.get_description()));
  print_options(app);
  fmt::print(".SH COMMANDS\n");
  for (const CLI::App* command : app.get_subcommands({})) {
    fmt::print(".SS {}\n{}.\n", command->get_name(), escape_roff(command->get_description()));
    print_options(*command);
  }
  fmt::print("{}", kManPageFooter);
}

}  // namespace meshgrad
