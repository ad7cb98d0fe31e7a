#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "admin/http/target.h"
#include "admin/json/json.h"
#include "cli/config/answer_text.h"
#include "cli/config/config.h"
#include "cli/output.h"
#include "core/text.h"

// The subcommands that call a server.
namespace berth {
namespace {

std::string TargetOf(absl::string_view route, const ConfigOptions& options) {
  Query query;
  if (!options.file.empty()) query["file"] = options.FileName();
  if (!options.rm.empty()) query["rm"] = options.rm;
  if (!options.reason.empty()) query["reason"] = options.reason;
  if (options.dry_run) query["dryRun"] = "true";
  if (options.revision.has_value()) {
    query["revision"] = absl::StrCat(*options.revision);
  }
  return absl::StrCat("/berth/v1/config", route, FormatQuery(query));
}

absl::Status Report(const absl::StatusOr<JsonReply>& reply,
                    const ConfigOptions& options,
                    std::string (*describe)(const JsonView&)) {
  if (!reply.ok()) return reply.status();
  const JsonView body(reply->body);
  const std::vector<JsonView> errors = body["errors"].List();
  absl::Status result =
      errors.empty()
          ? reply->Error()
          : absl::InvalidArgumentError(absl::StrCat(
                Printable(options.FileName()), " has ",
                Counted(errors.size(), "error"), "; the queues are unchanged"));
  if (options.json()) {
    result.Update(PrintResult(JsonText(reply->body) + '\n'));
    return result;
  }
  for (const JsonView& warning : body["warnings"].List()) {
    PrintNote("warning: " + warning.Text());
  }
  for (const JsonView& error : errors) PrintNote(error.Text());
  return result.ok() ? PrintResult(describe(body)) : result;
}

}  // namespace

absl::Status ApplyConfig(const ConfigOptions& options) {
  absl::StatusOr<std::string> bytes = options.ReadFile();
  if (!bytes.ok()) return bytes.status();
  return Report(HttpClient(options.server)
                    .CallAsAdmin("PUT", TargetOf("", options), *bytes),
                options, DescribeOutcome);
}

absl::Status RollBackConfig(const ConfigOptions& options) {
  return Report(HttpClient(options.server)
                    .CallAsAdmin("POST", TargetOf("/rollback", options)),
                options, DescribeOutcome);
}

absl::Status ShowConfig(const ConfigOptions& options) {
  return Report(HttpClient(options.server).Get(TargetOf("", options)), options,
                DescribeShown);
}

absl::Status ShowConfigHistory(const ConfigOptions& options) {
  return Report(HttpClient(options.server).Get(TargetOf("/history", options)),
                options, DescribeHistory);
}

}  // namespace berth
