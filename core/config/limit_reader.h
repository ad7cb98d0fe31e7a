#ifndef BERTH_CORE_CONFIG_LIMIT_READER_H_
#define BERTH_CORE_CONFIG_LIMIT_READER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "core/config/amounts.h"
#include "core/config/config.h"
#include "core/config/diagnostics.h"
#include "core/config/fields.h"
#include "core/config/name_kind.h"

namespace berth::config {

// One entry of a `limits` list.
struct Limit {
  absl::string_view description;
  std::vector<const YamlNode*> users;
  std::vector<const YamlNode*> groups;
  Amounts resources;
  // 0 is no limit. Unset if the value is faulty.
  std::optional<int64_t> applications;
  // Of `maxapplications`, or else of the entry.
  Offset applications_at = 0;
};

// Reads a `limits` list, with the checks that need nothing but the list.
std::vector<Limit> ReadLimits(Field list, AmountReader& amounts,
                              Diagnostics& diagnostics);

bool SameLimits(const std::vector<Limit>& a, const std::vector<Limit>& b);

// The limits on users, or on groups, along the path to the queue being read.
class LimitPath {
 public:
  LimitPath(const NameKind& kind, std::vector<const YamlNode*> Limit::* names,
            Diagnostics& diagnostics)
      : kind_(kind), names_(names), diagnostics_(diagnostics) {}

  // Goes down into `queue`: checks its `limits` against its ancestors', and
  // returns them name by name.
  std::vector<LimitConfig> Enter(absl::string_view queue,
                                 const std::vector<Limit>& limits);
  // Goes back up.
  void Leave();

 private:
  // What bounds a name's limits further down.
  struct Bound {
    Amounts resources;
    int64_t applications = 0;
  };

  const Bound* Find(absl::string_view name) const;
  // Reports where `limit` is above the bound of `name`, and returns the next.
  Bound Check(absl::string_view queue, absl::string_view name,
              const Limit& limit) const;

  const NameKind& kind_;
  std::vector<const YamlNode*> Limit::* names_;
  Diagnostics& diagnostics_;
  // By name, the nearest queue's last.
  absl::flat_hash_map<absl::string_view, std::vector<Bound>> bounds_;
  // For each queue on the path, the names that it limits.
  std::vector<std::vector<absl::string_view>> entered_;
};

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_LIMIT_READER_H_
