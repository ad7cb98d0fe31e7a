#include "cli/reference/outline.h"

#include <CLI/CLI.hpp>
#include <utility>

#include "absl/strings/str_split.h"

namespace berth {
namespace {

ArgumentOutline OutlineOf(const CLI::Option& option) {
  ArgumentOutline outline{.help = option.get_description(),
                          .default_value = option.get_default_str(),
                          .required = option.get_required()};
  for (const std::string& name : option.get_snames())
    outline.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames())
    outline.flags.push_back("--" + name);

  // CLI11 shows a list of choices only within the type, as `FORM:{text,json}`.
  std::string type = option.get_type_name();
  if (const size_t list = type.find(":{"); list != std::string::npos) {
    outline.choices =
        absl::StrSplit(type.substr(list + 2, type.size() - list - 3), ',');
    type.resize(list);
  }
  if (outline.positional()) {
    outline.value = option.get_name();
  } else if (option.get_expected_min() > 0) {
    outline.value = type.substr(0, type.find(":NONNEGATIVE"));
  }
  return outline;
}

void AddOutlines(const CLI::App& app, const std::string& path,
                 std::vector<CommandOutline>& outlines) {
  const auto shown = [](const auto* part) {
    return !part->get_group().empty();
  };
  CommandOutline outline{.path = path, .help = app.get_description()};
  for (const CLI::Option* option : app.get_options(shown))
    outline.arguments.push_back(OutlineOf(*option));
  const std::vector<const CLI::App*> children = app.get_subcommands(shown);
  for (const CLI::App* child : children)
    outline.subcommands.push_back(child->get_name());
  outlines.push_back(std::move(outline));
  for (const CLI::App* child : children)
    AddOutlines(*child, path + " " + child->get_name(), outlines);
}

}  // namespace

std::vector<CommandOutline> OutlineCommands(const CLI::App& app) {
  std::vector<CommandOutline> outlines;
  AddOutlines(app, app.get_name(), outlines);
  return outlines;
}

}  // namespace berth
