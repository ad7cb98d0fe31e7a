#include <unistd.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "admin/config/file_bytes.h"
#include "admin/config/queues_file.h"
#include "cli/config/config.h"
#include "cli/config/meaning_json.h"
#include "cli/config/trial.h"
#include "cli/output.h"
#include "core/text.h"

namespace berth {
namespace {

size_t CountQueues(const QueueConfig& queue) {
  size_t count = 1;
  for (const QueueConfig& child : queue.children) count += CountQueues(child);
  return count;
}

std::string Summarize(const std::string& name, const ConfigReport& report) {
  size_t queues = 0;
  for (const PartitionConfig& partition : report.config->partitions) {
    queues += CountQueues(partition.root);
  }
  return absl::StrFormat(
      "%s is valid: %s, %s%s\n", Printable(name),
      Counted(report.config->partitions.size(), "partition"),
      Counted(queues, "queue"),
      report.warnings.empty()
          ? ""
          : ", " + Counted(report.warnings.size(), "warning"));
}

std::string AsJson(const ConfigReport& report,
                   const std::optional<PlacementTrial>& trial) {
  JsonObject json;
  json.Always("valid", report.errors.empty());
  json.Always("errors", report.errors);
  json.Always("warnings", report.warnings);
  if (report.config != nullptr) {
    json.Always("partitions", MeaningJson(*report.config));
  }
  if (trial.has_value()) json.Always("placement", TrialJson(*trial));
  return json.Text() + '\n';
}

}  // namespace

std::string ConfigOptions::FileName() const {
  return file == "-" ? "<stdin>" : file;
}

absl::StatusOr<std::string> ConfigOptions::ReadFile() const {
  return file == "-" ? ReadFileBytes(STDIN_FILENO, FileName())
                     : ReadFileBytes(file);
}

absl::Status CheckConfig(const ConfigOptions& options) {
  const absl::StatusOr<std::string> bytes = options.ReadFile();
  if (!bytes.ok()) return bytes.status();
  const std::string name = options.FileName();
  const ConfigReport report = ReadQueuesFile(*bytes, name);
  if (!options.json()) {
    for (const std::string& line : report.warnings)
      PrintNote("warning: " + line);
    for (const std::string& line : report.errors) PrintNote(line);
  }
  if (report.config == nullptr) {
    absl::Status result = absl::InvalidArgumentError(absl::StrCat(
        Printable(name), " has ", Counted(report.errors.size(), "error")));
    if (options.json())
      result.Update(PrintResult(AsJson(report, std::nullopt)));
    return result;
  }

  std::optional<PlacementTrial> trial;
  if (options.trial.wanted) {
    absl::StatusOr<PlacementTrial> tried =
        TryPlacement(report.config, options.trial);
    if (!tried.ok()) return tried.status();
    trial = *std::move(tried);
  }
  absl::Status result = PrintResult(
      options.json() ? AsJson(report, trial)
                     : Summarize(name, report) +
                           (trial.has_value() ? DescribeTrial(*trial) : ""));
  if (trial.has_value() && !trial->placement.queue.has_value()) {
    result.Update(absl::FailedPreconditionError(
        "no queue would take such an application"));
  }
  return result;
}

}  // namespace berth
