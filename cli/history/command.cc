#include <CLI/CLI.hpp>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/commands.h"
#include "cli/history/history.h"
#include "cli/shared_options.h"
#include "cli/validators.h"
#include "core/config/duration.h"
#include "core/text.h"

namespace berth {
namespace {

absl::Status CheckTimeOrAge(const std::string& text) {
  if (ParseTimeOrAge(text, absl::Now(), absl::LocalTimeZone()).has_value())
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(text),
                   " is neither an age such as 7d or 90m, nor a date such as "
                   "2027-01-31 or \"2027-01-31 03:00\""));
}

// An age is left to the server's clock. A date is in this machine's time zone.
std::string TimeParameter(const std::string& text) {
  const std::optional<absl::Time> time =
      ParseTimeOrAge(text, absl::Now(), absl::LocalTimeZone());
  return !time.has_value() || ParseAge(text).has_value()
             ? text
             : absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", *time,
                                absl::UTCTimeZone());
}

}  // namespace

absl::StatusOr<boost::json::value> HistoryOptions::Fetch(const char* route,
                                                         Query query) const {
  query.insert({{"since", TimeParameter(since)},
                {"until", TimeParameter(until)},
                {"partition", partition},
                {"queue", queue},
                {"user", user},
                {"application", application}});
  absl::erase_if(
      query, [](const auto& parameter) { return parameter.second.empty(); });
  return HttpClient(server).Fetch(
      absl::StrCat("/berth/v1/", route, FormatQuery(query)));
}

void AddHistoryCommands(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<HistoryOptions>();
  const auto add_text = [](CLI::App& command, const char* name,
                           std::string& value, const char* type,
                           const char* help) {
    return command.add_option(name, value, help)
        ->type_name(type)
        ->check(NotEmpty());
  };
  const auto add =
      [&](const char* name, const char* help,
          absl::Status (*run)(const HistoryOptions&)) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help);
    add_text(command, "--since", options->since, "WHEN",
             "An age such as 7d, or a date and time")
        ->check(Passes(CheckTimeOrAge));
    add_text(command, "--until", options->until, "WHEN",
             "Likewise; a date alone means the start of that day")
        ->check(Passes(CheckTimeOrAge));
    AddServerOptions(command, options->server);
    command.callback([&chosen, options, run] {
      chosen = [options, run] { return run(*options); };
    });
    return command;
  };
  const auto add_filters = [&](CLI::App& command) {
    add_text(command, "--queue", options->queue, "PATH",
             "Only this queue, with those below it");
    add_text(command, "--user", options->user, "NAME", "Only this user");
    add_text(command, "--app,--application", options->application, "ID",
             "Only this application");
    add_text(command, "--partition", options->partition, "NAME",
             "A name, or [rmID]name (default: all)");
  };
  const auto add_count = [&](CLI::App& command) {
    AddOutputOption(command, options->output);
    return command
        .add_option("-n,--count", options->count,
                    "How many of the latest to show; 0 for all")
        ->type_name("N")
        ->capture_default_str()
        ->check(CLI::NonNegativeNumber);
  };

  CLI::App& history =
      add("history", "List the applications that have run, and how they ended",
          ListHistory);
  add_filters(history);
  CLI::Option* count = add_count(history);
  history
      .add_flag("--trace", options->trace,
                "Write their work as a job list for `berth simulate`")
      ->excludes(count)
      ->excludes("--output");

  CLI::App& report =
      add("report", "Sum what queues or users have used", PrintReport);
  add_filters(report);
  report.add_option("--by", options->by, "What to sum by (default: queue)")
      ->type_name("KIND")
      ->check(CLI::IsMember({"queue", "user"}));
  report.add_option("-o,--output", options->output, "The form of the result")
      ->type_name("FORM")
      ->check(CLI::IsMember({"text", "csv", "json"}));

  CLI::App& audit =
      add("audit", "List the changes that were made through the API",
          ListAuditTrail);
  add_count(audit);
  add_text(audit, "--by", options->by, "CALLER",
           "Only those of this token or certificate");
  audit.add_flag("--admin", options->administrators,
                 "Leave out the calls of workloads");
}

}  // namespace berth
