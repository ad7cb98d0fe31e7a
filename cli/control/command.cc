#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "admin/history/control_actions.h"
#include "admin/http/target.h"
#include "admin/json/json.h"
#include "cli/commands.h"
#include "cli/inspect/human.h"
#include "cli/json_view.h"
#include "cli/output.h"
#include "cli/shared_options.h"
#include "cli/validators.h"

namespace berth {
namespace {

struct ControlOptions {
  ServerOptions server;
  std::string output = "text";
  std::string name;
  std::string partition;
  // A priority or a queue.
  std::string value;
  std::string reason;
};

// Prints the answer as JSON, or as `describe` words it.
absl::Status CallControl(const ControlOptions& options, const char* method,
                         const std::string& path, Query query,
                         const std::function<std::string(JsonView)>& describe) {
  if (!options.partition.empty()) query["partition"] = options.partition;
  if (!options.reason.empty()) query["reason"] = options.reason;
  const absl::StatusOr<JsonReply> reply =
      HttpClient(options.server)
          .CallAsAdmin(method,
                       absl::StrCat("/berth/v1/", path, FormatQuery(query)));
  if (!reply.ok()) return reply.status();
  if (absl::Status fault = reply->Error(); !fault.ok()) return fault;
  return PrintResult(options.output == "json"
                         ? JsonText(reply->body) + "\n"
                         : describe(JsonView(reply->body)));
}

std::string DescribeControlAnswer(JsonView answer) {
  return answer["changed"].Flag()
             ? PrintableLines(
                   absl::StrCat("Done: ", answer["change"].Text(), ".\n"))
             : "Nothing has changed: it was so already.\n";
}

absl::Status RunAction(const ControlAction& action,
                       const ControlOptions& options) {
  Query query;
  if (!options.value.empty())
    query[action.kind == ControlKind::kMove ? "queue" : "value"] =
        options.value;
  return CallControl(
      options, "POST",
      absl::StrCat(NounOf(action.kind), "s/", PercentEncode(options.name), "/",
                   action.verb),
      query, DescribeControlAnswer);
}

absl::Status AddNamedToken(const ControlOptions& options) {
  return CallControl(options, "POST", "tokens/" + PercentEncode(options.name),
                     {}, [](JsonView answer) {
                       return PrintableLines(answer["token"].Text()) + "\n";
                     });
}

absl::Status RemoveNamedToken(const ControlOptions& options) {
  return CallControl(options, "DELETE", "tokens/" + PercentEncode(options.name),
                     {}, DescribeControlAnswer);
}

absl::Status ListNamedTokens(const ControlOptions& options) {
  return CallControl(options, "GET", "tokens", {}, [](JsonView tokens) {
    std::vector<std::vector<std::string>> rows = {{"TOKEN", "MADE"}};
    for (const JsonView token : tokens.List())
      rows.push_back({token["name"].Text(), HumanTime(token["time"])});
    return FormatColumns(std::move(rows));
  });
}

}  // namespace

void AddControlCommands(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<ControlOptions>();
  const auto add =
      [&](CLI::App& parent, const char* name, const char* help,
          const std::function<absl::Status(const ControlOptions&)>& run)
      -> CLI::App& {
    CLI::App& command = *parent.add_subcommand(name, help);
    AddOutputOption(command, options->output);
    AddServerOptions(command, options->server);
    command.callback([&chosen, options, run] {
      chosen = [options, run] { return run(*options); };
    });
    return command;
  };
  const auto add_name = [&](CLI::App& command, const std::string& name,
                            const char* help) {
    command.add_option(name, options->name, help)
        ->required()
        ->check(NotEmpty());
    AddReasonOption(command, options->reason);
  };

  constexpr std::pair<absl::string_view, const char*> kHelps[] = {
      {"cordon", "Place no more work on a node; what runs there goes on"},
      {"uncordon", "Let a cordoned node take work again"},
      {"pause", "Start no more work in a queue or below it; what runs goes on"},
      {"resume", "Let a paused queue start work again"},
      {"hold", "Start no more of an application's work; what runs goes on"},
      {"release", "Let a held application start work again"},
      {"priority", "Give all of an application's work one priority"},
      {"move", "Move an application, with its running work, to another queue"},
      {"cancel", "Have the shim stop all of an application's work"}};
  for (const auto& [verb, help] : kHelps) {
    const ControlAction& action =
        *std::ranges::find(kControlActions, verb, &ControlAction::verb);
    CLI::App& command =
        add(app, action.verb, help, std::bind_front(RunAction, action));
    add_name(command, absl::AsciiStrToUpper(NounOf(action.kind)),
             action.kind == ControlKind::kPause ? "Its path" : "Its id");
    if (action.kind == ControlKind::kPriority)
      command
          .add_option("PRIORITY", options->value,
                      "A number, or `own` for those that its shim has given")
          ->required()
          ->check(NotEmpty());
    if (action.kind == ControlKind::kMove)
      command.add_option("QUEUE", options->value, "The path of a leaf")
          ->required()
          ->check(NotEmpty());
    command
        .add_option("--partition", options->partition,
                    "A name, or [rmID]name (default: the only one that has it)")
        ->type_name("NAME")
        ->check(NotEmpty());
  }

  CLI::App& token = *app.add_subcommand(
      "token", "Manage the tokens that name administrators in the audit trail");
  token.require_subcommand(1);
  add_name(
      add(token, "add", "Make a token and print it, this once", AddNamedToken),
      "NAME", "Whose it is");
  add_name(add(token, "remove", "Have the server refuse a token from now on",
               RemoveNamedToken),
           "NAME", "Whose it is");
  add(token, "list", "List the names", ListNamedTokens);
}

}  // namespace berth
