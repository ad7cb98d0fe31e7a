#include "cli/serve/queues_option.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "admin/config/file_bytes.h"
#include "core/text.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

absl::Status Reread(const std::string& path, ConfigService& service) {
  // A pipe would now block, or seem empty and so mean the built-in queues.
  if (std::error_code error; std::filesystem::is_other(path, error)) {
    return absl::FailedPreconditionError(absl::StrCat(
        Printable(path), " is not a regular file, so it cannot be read again"));
  }
  const absl::StatusOr<QueuesFile> file = LoadQueues(path);
  if (!file.ok()) return file.status();
  const absl::StatusOr<ChangeOutcome> outcome = service.Reread(*file);
  if (outcome.ok() && outcome->unchanged) {
    spdlog::info("SIGHUP: {} is in force already", Quoted(path));
  }
  return outcome.status();
}

}  // namespace

absl::StatusOr<QueuesFile> LoadQueues(const std::string& path) {
  absl::StatusOr<std::string> bytes = ReadFileBytes(path);
  if (!bytes.ok()) return bytes.status();
  const ConfigReport report = ReadQueuesFile(*bytes, path);
  if (report.config == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(
        Printable(path), " has errors:\n", report.status().message()));
  }
  for (const std::string& warning : report.warnings) {
    spdlog::warn("{}", warning);
  }
  return QueuesFile{
      .name = path, .bytes = *std::move(bytes), .config = report.config};
}

void OnHangUp(const std::string& path, ConfigService& service) {
  if (path.empty()) {
    spdlog::warn("SIGHUP: there is no --queues file to read again");
  } else if (const absl::Status fault = Reread(path, service); !fault.ok()) {
    for (const absl::string_view line : absl::StrSplit(fault.message(), '\n')) {
      spdlog::error("SIGHUP: {}", std::string(line));
    }
    spdlog::error("SIGHUP: the queues in force stay as they were");
  }
}

}  // namespace berth
