#include "cli/serve/settings_file.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "admin/config/file_bytes.h"
#include "core/text.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

// All of the file, but for the end of its line.
absl::StatusOr<std::string> ReadPassword(const std::string& path) {
  const absl::StatusOr<std::string> bytes = ReadFileBytes(path);
  if (!bytes.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("store.redis.passwordFile: ", bytes.status().message()));
  }
  const absl::string_view password =
      absl::StripSuffix(absl::StripSuffix(*bytes, "\n"), "\r");
  if (!password.empty()) return std::string(password);
  return absl::InvalidArgumentError(
      absl::StrCat("store.redis.passwordFile: ", Printable(path), " is empty"));
}

}  // namespace

absl::StatusOr<ServerSettings> LoadSettings(const std::string& path) {
  if (path.empty()) return ServerSettings();
  const absl::StatusOr<std::string> bytes = ReadFileBytes(path);
  if (!bytes.ok()) return bytes.status();
  if (bytes->empty()) {
    spdlog::warn(
        "{}:1:1: the file is empty, which means no pools and the default "
        "settings",
        Printable(path));
  }
  absl::StatusOr<ServerSettings> settings = ReadSettings(*bytes, path);
  if (!settings.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(
        Printable(path), " has errors:\n", settings.status().message()));
  }
  for (const std::string& warning : settings->warnings)
    spdlog::warn("{}", warning);
  StoreSettings& store = settings->store;
  if (store.redis.has_value() && !store.password_file.empty()) {
    const absl::StatusOr<std::string> password = ReadPassword(
        std::filesystem::path(path).parent_path() / store.password_file);
    if (!password.ok()) return password.status();
    store.redis->password = *password;
  }
  return settings;
}

}  // namespace berth
