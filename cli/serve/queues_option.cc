#include "cli/serve/queues_option.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "admin/config/file_bytes.h"
#include "core/text.h"
#include "spdlog/spdlog.h"

namespace berth {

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

}  // namespace berth
