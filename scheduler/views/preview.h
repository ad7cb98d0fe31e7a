#ifndef BERTH_SCHEDULER_VIEWS_PREVIEW_H_
#define BERTH_SCHEDULER_VIEWS_PREVIEW_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/config/config.h"

namespace berth {

struct Partition;

// One thing that a reload would do to a partition or a queue.
struct ConfigChange {
  enum class Kind {
    kAdded,
    // It is left out of the file and empty, so it goes at once.
    kRemoved,
    // It is left out of the file and goes when its applications have ended.
    kDraining,
    // It was draining and is in the file again.
    kRestored,
    kChanged,
  };

  std::string partition;
  // A path, or empty for the partition itself.
  std::string queue;
  Kind kind = Kind::kChanged;
  // A line each, such as `max: vcore=8 -> vcore=4`.
  std::vector<std::string> details;
};

// "added", "removed", "draining", "restored" or "changed".
const char* KindName(ConfigChange::Kind kind);

// Usage that would be above its limit after a reload.
struct Excess {
  enum class Of { kQueue, kUser, kGroup };

  std::string partition;
  std::string queue;
  Of of = Of::kQueue;
  // The user or group.
  std::string name;
  // A resource type, or absent for the count of running applications.
  std::optional<std::string> type;
  int64_t used = 0;
  int64_t limit = 0;
};

struct ReloadPreview {
  std::string rm;
  std::vector<ConfigChange> changes;
  std::vector<Excess> excesses;
  // Printable sentences about what the present nodes could not honour.
  std::vector<std::string> misfits;
};

// What NewQueues would do to `rm`, which has these partitions.
ReloadPreview PreviewReload(absl::string_view rm,
                            absl::Span<const Partition* const> partitions,
                            const Config& config);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_PREVIEW_H_
