#include "cli/serve/hang_up.h"

#include <filesystem>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/serve/queues_option.h"
#include "cli/serve/settings_file.h"
#include "core/text.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

// Both of these return the change that they have made, or an empty text.
absl::StatusOr<std::string> RereadQueues(const std::string& path,
                                         ConfigService& service) {
  const absl::StatusOr<QueuesFile> file = LoadQueues(path);
  if (!file.ok()) return file.status();
  const absl::StatusOr<ChangeOutcome> outcome = service.Reread(*file);
  if (!outcome.ok()) return outcome.status();
  if (!outcome->unchanged) return Describe(outcome->revision);
  spdlog::info("SIGHUP: {} is in force already", Quoted(path));
  return "";
}

absl::StatusOr<std::string> RereadPools(const std::string& path,
                                        TokenPools& pools,
                                        ClusterAdmin& cluster) {
  const absl::StatusOr<ServerSettings> settings = LoadSettings(path);
  if (!settings.ok()) return settings.status();
  const std::vector<PoolStatus> before = pools.Statuses();
  if (absl::Status fault = pools.Reload(settings->pools); !fault.ok())
    return fault;
  NewPools input;
  std::vector<std::string> changed;
  for (const PoolSettings& pool : settings->pools) {
    input.quotas[pool.name] = pool.quota;
    if (std::ranges::count(before, pool, &PoolStatus::settings) == 0)
      changed.push_back(
          absl::StrCat(Quoted(pool.name), " with a quota of ", pool.quota));
  }
  cluster.SetPools(input);
  spdlog::info(
      "SIGHUP: {} of the pools have changed; the other settings change only at "
      "a restart",
      changed.size());
  return changed.empty() ? "" : "set the pools " + absl::StrJoin(changed, ", ");
}

}  // namespace

void OnHangUp(const ServeOptions& options, ConfigService& config,
              TokenPools& pools, ClusterAdmin& cluster,
              HistoryService& history) {
  const auto reread = [&](const std::string& path, const char* what,
                          const auto& apply) {
    if (path.empty()) return;
    // A pipe would now block, or seem empty.
    std::error_code error;
    const absl::StatusOr<std::string> change =
        std::filesystem::is_other(path, error)
            ? absl::FailedPreconditionError(absl::StrCat(
                  Printable(path),
                  " is not a regular file, so it cannot be read again"))
            : apply();
    if (change.ok()) {
      if (!change->empty())
        history.Audit({.caller = "SIGHUP", .change = *change});
      return;
    }
    for (const absl::string_view line :
         absl::StrSplit(change.status().message(), '\n'))
      spdlog::error("SIGHUP: {}", std::string(line));
    spdlog::error("SIGHUP: the {} in force stay as they were", what);
  };
  if (options.queues.empty() && options.settings.empty())
    spdlog::warn(
        "SIGHUP: there is no --queues file to read again, and no --settings "
        "file");
  reread(options.queues, "queues",
         [&] { return RereadQueues(options.queues, config); });
  reread(options.settings, "pools",
         [&] { return RereadPools(options.settings, pools, cluster); });
}

}  // namespace berth
