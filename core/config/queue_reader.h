#ifndef BERTH_CORE_CONFIG_QUEUE_READER_H_
#define BERTH_CORE_CONFIG_QUEUE_READER_H_

#include <optional>

#include "core/config/amounts.h"
#include "core/config/config.h"
#include "core/config/diagnostics.h"
#include "core/config/fields.h"
#include "core/config/queue_index.h"

namespace berth::config {

struct QueueTree {
  QueueConfig root;
  QueueIndex index;
  // Where some of its `limits` are, if it has any.
  std::optional<Offset> limits_at;
};

// Reads and checks the `queues` and `limits` of a partition. Unless `queues`
// is the one queue `root`, a root is put above them.
QueueTree ReadQueueTree(Field queues, Field limits, AmountReader& amounts,
                        Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_QUEUE_READER_H_
