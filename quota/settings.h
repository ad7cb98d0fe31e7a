#ifndef BERTH_QUOTA_SETTINGS_H_
#define BERTH_QUOTA_SETTINGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "store/redis_connection.h"

// The settings file of `berth serve`.
namespace berth {

struct StoreSettings {
  // Absent for SQLite. Whoever reads `password_file` fills in the password.
  std::optional<RedisOptions> redis;
  std::string password_file;
  absl::Duration timeout = absl::Seconds(2);
};

struct PoolSettings {
  std::string name;
  // Its name in the store.
  std::string key;
  int64_t quota = 0;
  std::optional<int64_t> project_cap;
  std::optional<int64_t> domain_cap;

  bool operator==(const PoolSettings&) const = default;
};

struct AdmissionSettings {
  absl::Duration assume_timeout = absl::Seconds(60);
  // Zero disables the rule.
  absl::Duration starvation_after = absl::Minutes(5);
};

// A number for each resource, counted in cores and bytes.
using ResourceFigures = absl::btree_map<std::string, double>;

struct UsageSettings {
  absl::Duration active_for = absl::Minutes(10);
  absl::Duration half_life = absl::Minutes(20);
  absl::Duration interval = absl::Seconds(10);
  bool report = false;
  // Empty to derive the weights from capacity.
  ResourceFigures scarcity;
  absl::btree_map<std::string, ResourceFigures> pool_scarcity;
  // From a partition's plain name to its cluster pool.
  absl::btree_map<std::string, std::string> partition_pools;

  const std::string& PoolOf(const std::string& partition) const {
    const auto found = partition_pools.find(partition);
    return found == partition_pools.end() ? partition : found->second;
  }
};

struct HistorySettings {
  bool enabled = true;
  // From the end of an application.
  absl::Duration retention = absl::Hours(90 * 24);
};

struct ServerSettings {
  StoreSettings store;
  std::vector<PoolSettings> pools;
  // Of the tokens of tagged asks.
  absl::Duration token_lease = absl::Minutes(5);
  AdmissionSettings admission;
  UsageSettings usage;
  HistorySettings history;
  // `file:line:column: cause`.
  std::vector<std::string> warnings;
};

// The error has a line `file:line:column: cause` for each fault.
absl::StatusOr<ServerSettings> ReadSettings(absl::string_view bytes,
                                            absl::string_view file_name);

}  // namespace berth

#endif  // BERTH_QUOTA_SETTINGS_H_
