#include <CLI/CLI.hpp>
#include <memory>

#include "cli/commands.h"
#include "cli/inspect/inspect.h"
#include "cli/shared_options.h"
#include "cli/validators.h"

namespace berth {

void AddInspectCommands(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<InspectOptions>();
  const auto add =
      [&](const char* name, const char* help,
          absl::Status (*run)(const InspectOptions&)) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help);
    AddOutputOption(command, options->output);
    AddServerOptions(command, options->server);
    command.callback([&chosen, options, run] {
      chosen = [options, run] { return run(*options); };
    });
    return command;
  };
  const auto add_partition = [&](CLI::App& command, const char* help) {
    command.add_option("--partition", options->partition, help)
        ->type_name("NAME")
        ->check(NotEmpty());
  };

  CLI::App& get = add("get", "List what a server has", GetObjects);
  get.add_option("KIND", options->kind, "What to list")
      ->required()
      ->check(CLI::IsMember({"partitions", "queues", "nodes", "apps", "users",
                             "groups", "controls", "pools", "jobs", "usage"}));
  get.add_option("NAME", options->name,
                 "Only this one; for usage, only this cluster pool")
      ->check(NotEmpty());
  add_partition(get, "A name, or [rmID]name (default: the first)");
  get.add_option("--group-by", options->level,
                 "Sum nodes by their domain of this level, such as rack")
      ->type_name("LEVEL")
      ->check(NotEmpty());
  get.add_flag("-w,--watch", options->repeat,
               "Show it again whenever it changes");

  CLI::App& explain =
      add("explain",
          "Say why an application waits, until when, and what would let it run",
          ExplainWaits);
  explain
      .add_option("APPLICATION", options->name,
                  "Its id, or that of a job that waits in admission")
      ->required()
      ->check(NotEmpty());
  explain.add_option("KEY", options->key, "Only the ask with this key")
      ->check(NotEmpty());
  add_partition(explain,
                "A name, or [rmID]name (default: the first that has it)");

  CLI::App& events =
      add("events", "Show what the scheduler has lately done", ListEvents);
  events
      .add_option("-n,--count", options->count,
                  "How many of the latest to show")
      ->type_name("N")
      ->capture_default_str()
      ->check(CLI::NonNegativeNumber);
  events.add_flag("-f,--follow", options->repeat,
                  "Go on showing them as they happen");
}

}  // namespace berth
