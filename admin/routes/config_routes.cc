#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "admin/config/config_service.h"
#include "admin/http/responses.h"
#include "admin/json/config_json.h"
#include "admin/routes/parameters.h"
#include "admin/routes/routes.h"
#include "core/config/reader.h"
#include "core/text.h"
#include "scheduler/model/input.h"

namespace berth {
namespace {

// A file's name starts each of its messages, of which there may be thousands.
constexpr size_t kFileNameBytes = 1024;

struct Parameters {
  ChangeOptions options;
  std::optional<int64_t> revision;
  std::string file = kDefaultConfigName;
};

absl::Status ReadParameter(const std::string& name, const std::string& value,
                           Parameters& parameters) {
  if (name == "rm") {
    parameters.options.rm = value;
    return CheckRmId(value);
  }
  if (name == "dryRun") {
    const absl::StatusOr<bool> dry_run = ParseFlagParameter(name, value);
    if (!dry_run.ok()) return dry_run.status();
    parameters.options.dry_run = *dry_run;
  } else if (name == "revision") {
    int64_t& number = parameters.revision.emplace();
    if (!absl::SimpleAtoi(value, &number) || number < 0) {
      return BadParameter(name, value, "a revision's number, or 0");
    }
  } else if (!value.empty()) {
    parameters.file = std::string(Truncate(value, kFileNameBytes));
  }
  return absl::OkStatus();
}

// Refuses unknown ones: a misspelt `dryRun` or `rm` must not change the queues
// of every cluster.
absl::StatusOr<Parameters> ReadParameters(
    const Call& call, std::initializer_list<absl::string_view> known) {
  Parameters parameters;
  for (const auto& [name, value] : call.query) {
    if (std::ranges::count(known, name) == 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("unknown parameter ", Quoted(name),
                       "; this route takes ", absl::StrJoin(known, ", ")));
    }
    const absl::Status fault = ReadParameter(name, value, parameters);
    if (!fault.ok()) return absl::InvalidArgumentError(fault.message());
  }
  return parameters;
}

absl::StatusOr<HttpResponse> Answer(
    const absl::StatusOr<ChangeOutcome>& outcome, const ChangeOptions& options,
    std::vector<std::string> warnings) {
  if (!outcome.ok()) return outcome.status();
  for (const ReloadPreview& preview : outcome->previews)
    warnings.insert(warnings.end(), preview.misfits.begin(),
                    preview.misfits.end());
  JsonObject json = OutcomeJson(*outcome);
  json.Set("dryRun", options.dry_run);
  json.Always("warnings", warnings);
  HttpResponse response = JsonResponse(json);
  response.change =
      options.dry_run || outcome->unchanged ? "" : Describe(outcome->revision);
  return response;
}

absl::StatusOr<HttpResponse> Apply(ConfigService& service, const Call& call) {
  const absl::StatusOr<Parameters> parameters =
      ReadParameters(call, {"dryRun", "rm", "file"});
  if (!parameters.ok()) return parameters.status();
  const std::string& bytes = call.request.body;
  const ConfigReport report = ReadQueuesFile(bytes, parameters->file);
  if (report.config == nullptr) {
    JsonObject json = ErrorJson(400, report.status().message());
    json.Always("errors", report.errors);
    json.Set("warnings", report.warnings);
    return JsonResponse(json, 400);
  }
  const QueuesFile file = {
      .name = parameters->file, .bytes = bytes, .config = report.config};
  return Answer(service.Apply(file, parameters->options), parameters->options,
                report.warnings);
}

absl::StatusOr<HttpResponse> RollBack(ConfigService& service,
                                      const Call& call) {
  const absl::StatusOr<Parameters> parameters =
      ReadParameters(call, {"dryRun", "rm", "revision"});
  if (!parameters.ok()) return parameters.status();
  if (!call.request.body.empty()) {
    return absl::InvalidArgumentError(
        "a rollback has no body; name the revision as ?revision=NUMBER");
  }
  return Answer(service.RollBack(parameters->revision, parameters->options),
                parameters->options, {});
}

// That of `rm`, or without one the first.
absl::StatusOr<Standing> Choose(const std::vector<Standing>& standings,
                                const std::string& rm) {
  auto found = std::ranges::find(standings, rm, &Standing::rm);
  if (found == standings.end()) found = standings.begin();
  if (found != standings.end() &&
      (rm.empty() || found->rm.empty() || found->rm == rm)) {
    return *found;
  }
  return absl::NotFoundError(
      rm.empty() ? "no queues are in force: no resource manager is registered, "
                   "and none have been applied"
                 : absl::StrCat("RM ", Quoted(rm),
                                " is not registered, and no queues have been "
                                "applied for it"));
}

absl::StatusOr<HttpResponse> Show(ConfigService& service, const Call& call) {
  const absl::StatusOr<Parameters> parameters =
      ReadParameters(call, {"rm", "revision"});
  if (!parameters.ok()) return parameters.status();
  const std::string& rm = parameters->options.rm;
  if (parameters->revision.has_value() && !rm.empty()) {
    return absl::InvalidArgumentError("give a revision or an rm, not both");
  }
  const std::vector<Standing> standings = service.Standings();
  const absl::StatusOr<Standing> shown =
      parameters->revision.has_value() ? service.Recall(*parameters->revision)
                                       : Choose(standings, rm);
  if (!shown.ok()) return shown.status();

  std::vector<JsonObject> in_force;
  in_force.reserve(standings.size());
  for (const Standing& standing : standings) {
    in_force.push_back(StandingJson(standing));
  }
  JsonObject json = StandingJson(*shown);
  json.Always("inForce", std::move(in_force));
  json.Always("text", shown->config->text);
  return JsonResponse(json);
}

absl::StatusOr<HttpResponse> History(ConfigService& service, const Call& call) {
  const absl::StatusOr<Parameters> parameters = ReadParameters(call, {"rm"});
  if (!parameters.ok()) return parameters.status();
  const std::string& rm = parameters->options.rm;
  const RevisionLog log = service.History();
  const InForce state = log.After(log.latest());
  const auto in_force = [&](int64_t number) {
    return state.For(rm) == number ||
           (rm.empty() &&
            std::ranges::any_of(state.by_rm, [&](const auto& own) {
              return own.second == number;
            }));
  };
  JsonList list;
  for (const Revision& revision : log.revisions()) {
    if (!rm.empty() && !revision.rm.empty() && revision.rm != rm) continue;
    JsonObject json = RevisionJson(revision);
    json.Set("inForce", in_force(revision.number));
    list.Add(json);
  }
  return JsonResponse(std::move(list));
}

}  // namespace

void AddConfigRoutes(Router& router, ConfigService& service) {
  const auto add = [&](const char* method, const char* path, auto* handler,
                       Route::Access access) {
    router.Add(
        {.method = method,
         .path = path,
         .handler = [&service, handler](
                        const Call& call) { return handler(service, call); },
         .access = access});
  };
  using enum Route::Access;
  add("GET", "/berth/v1/config", Show, kRead);
  add("PUT", "/berth/v1/config", Apply, kAdmin);
  add("GET", "/berth/v1/config/history", History, kRead);
  add("POST", "/berth/v1/config/rollback", RollBack, kAdmin);
}

}  // namespace berth
