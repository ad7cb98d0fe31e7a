#ifndef BERTH_CORE_CONFIG_QUOTA_H_
#define BERTH_CORE_CONFIG_QUOTA_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/config/amounts.h"
#include "core/config/diagnostics.h"
#include "core/config/fields.h"
#include "core/config/limit_reader.h"

// Reads the amounts of queues and templates, and checks that they add up.
namespace berth::config {

struct Quota {
  // Whose it is, for messages: `queue root.a`.
  std::string owner;
  // Either is empty if all of its amounts were 0.
  Amounts guaranteed;
  Amounts max;
  // Whether the file gives any amount, even 0.
  bool has_amounts = false;
  // 0 is no limit. Unset if the value is faulty.
  std::optional<int64_t> applications;
  // Of `maxapplications`, or else of the owner.
  Offset applications_at = 0;
};

// The `resources` mapping of a queue or template.
Record ReadResources(const Record& owner, Diagnostics& diagnostics);

// Reads the `resources` and `maxapplications` of `record`, which is at `at`.
Quota ReadQuota(const Record& record, Offset at, std::string owner,
                AmountReader& amounts, Diagnostics& diagnostics);

// In these, `ceiling` is the effective maximum of the parent: per type, the
// least on the path from root.

// Checks a queue against itself and its parent.
void CheckQuota(const Quota& quota, const Quota& parent, const Amounts& ceiling,
                Diagnostics& diagnostics);

// Checks the sum of what the children of `parent` are guaranteed.
void CheckGuarantees(const Amounts& sum, const Quota& parent,
                     const Amounts& ceiling, Diagnostics& diagnostics);

// Warns of what would be an error in a configured child of `parent`.
void CheckTemplate(const Quota& quota, const Quota& parent,
                   const Amounts& ceiling, Diagnostics& diagnostics);

// Checks that no limit is above the quota of its own queue.
void CheckLimitsFit(const std::vector<Limit>& limits, const Quota& quota,
                    Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_QUOTA_H_
