#ifndef BERTH_CORE_CONFIG_RULE_READER_H_
#define BERTH_CORE_CONFIG_RULE_READER_H_

#include <vector>

#include "core/config/config.h"
#include "core/config/diagnostics.h"
#include "core/config/fields.h"
#include "core/config/queue_index.h"

namespace berth::config {

// Reads `placementrules`, and checks the paths that `fixed` rules spell against
// the queues under `root`. No rules means one `provided` rule.
std::vector<RuleConfig> ReadRules(Field list, const QueueIndex& root,
                                  Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_RULE_READER_H_
