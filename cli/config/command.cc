#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "cli/commands.h"
#include "cli/config/config.h"
#include "cli/shared_options.h"
#include "cli/validators.h"
#include "core/text.h"

namespace berth {
namespace {

absl::Status CheckTag(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals != 0 && equals != std::string::npos) return absl::OkStatus();
  return absl::InvalidArgumentError(Quoted(text) + " is not NAME=VALUE");
}

void AddFile(CLI::App& command, ConfigOptions& options) {
  command
      .add_option(
          "FILE", options.file,
          "A queues.yaml, ConfigMap or Helm values; - is standard input")
      ->type_name("")
      ->required()
      ->check(NotEmpty());
}

// CLI11 would read 010 as 8.
CLI::Option* AddRevision(CLI::App& command, ConfigOptions& options,
                         const std::string& help) {
  const auto read = [&options](const std::string& text) {
    if (!std::ranges::all_of(text, absl::ascii_isdigit) ||
        !absl::SimpleAtoi(text, &options.revision.emplace())) {
      throw CLI::ValidationError(
          "REVISION", Quoted(text) + " is not a number from `config history`");
    }
  };
  return command.add_option_function<std::string>("REVISION", read, help)
      ->type_name("");
}

void AddTrialOptions(CLI::App& command, TrialOptions& trial) {
  const auto add = [&](const char* name, auto& value, const char* help) {
    return command.add_option(name, value, help)
        ->group("To see where such an application would land")
        ->type_name("NAME")
        ->allow_extra_args(false)
        ->each([&trial](const std::string&) { trial.wanted = true; });
  };
  add("--user", trial.user, "Who submits it")
      ->capture_default_str()
      ->check(NotEmpty());
  add("--group", trial.groups,
      "The user's groups (default: as the scheduler finds them)")
      ->delimiter(',');
  add("--tag", trial.tags, "One of its tags; may be repeated")
      ->type_name("NAME=VALUE")
      ->check(Passes(CheckTag));
  add("--queue", trial.queue, "The queue that it asks for");
  add("--partition", trial.partition, "Its partition")->capture_default_str();
}

}  // namespace

void AddConfigCommand(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<ConfigOptions>();
  CLI::App& config = *app.add_subcommand(
      "config", "Check a queues.yaml, or change the queues of a server");
  config.require_subcommand(0, 1);
  const auto add = [&](const char* name, const char* help,
                       auto run) -> CLI::App& {
    CLI::App& command = *config.add_subcommand(name, help);
    AddOutputOption(command, options->output);
    command.callback([&chosen, options, run] {
      chosen = [options, run] { return run(*options); };
    });
    return command;
  };

  CLI::App& check = add("check", "Check a file, without a server", CheckConfig);
  AddFile(check, *options);
  AddTrialOptions(check, options->trial);

  CLI::App& diff = add("diff", "Say what applying a file would do",
                       [](ConfigOptions preview) {
                         preview.dry_run = true;
                         return ApplyConfig(preview);
                       });
  AddFile(diff, *options);

  CLI::App& apply = add("apply", "Put a file in force", ApplyConfig);
  AddFile(apply, *options);

  CLI::App& show =
      add("show", "Print the queues in force, and whose they are", ShowConfig);
  CLI::Option* shown =
      AddRevision(show, *options, "Print this revision instead");

  CLI::App& history = add("history", "List the revisions", ShowConfigHistory);

  CLI::App& rollback =
      add("rollback", "Go back to earlier queues", RollBackConfig);
  AddRevision(rollback, *options,
              "Where to; 0 is the shims' own queues (default: one step back)");
  rollback.add_flag("--dry-run", options->dry_run, "Only say what it would do");

  for (CLI::App* command : {&diff, &apply, &show, &history, &rollback}) {
    AddServerOptions(*command, options->server);
    command->add_option("--rm", options->rm, "Only this resource manager")
        ->type_name("ID")
        ->check(NotEmpty());
  }
  for (CLI::App* command : {&apply, &rollback}) {
    AddReasonOption(*command, options->reason);
  }
  shown->excludes("--rm");
}

}  // namespace berth
