#ifndef BERTH_CLI_REFERENCE_OUTLINE_H_
#define BERTH_CLI_REFERENCE_OUTLINE_H_

#include <string>
#include <vector>

namespace CLI {
class App;
}

// The commands and options as plain data. The manual page and the completion
// script are made from it, so neither can fall behind --help.
namespace berth {

struct ArgumentOutline {
  // `-o` and `--output`. Empty for a positional.
  std::vector<std::string> flags;
  // What stands for its value, such as `FILE`. Empty if it takes none.
  std::string value;
  // Empty if the value is not one of a list.
  std::vector<std::string> choices;
  std::string help;
  std::string default_value;
  bool required = false;

  bool positional() const { return flags.empty(); }
};

struct CommandOutline {
  // As `berth config check`.
  std::string path;
  std::string help;
  std::vector<ArgumentOutline> arguments;
  std::vector<std::string> subcommands;
};

// `app` and then all commands below it, without what --help hides.
std::vector<CommandOutline> OutlineCommands(const CLI::App& app);

}  // namespace berth

#endif  // BERTH_CLI_REFERENCE_OUTLINE_H_
