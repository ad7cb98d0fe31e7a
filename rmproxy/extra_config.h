#ifndef BERTH_RMPROXY_EXTRA_CONFIG_H_
#define BERTH_RMPROXY_EXTRA_CONFIG_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "scheduler/cluster_context.h"

// The keys of extraConfig that concern the whole process. Each is taken from
// the first registration that has it, and a bad value means the default.
namespace berth {

struct EventSettings {
  bool tracking = true;
  int64_t capacity = EventRing::kDefaultCapacity;
  // The most events in one batch.
  int64_t batch_size = 10'000;
  int64_t streams = 100;
  int64_t streams_per_host = 15;
};

EventSettings ReadEventSettings(absl::Span<const Registration* const> all);

// Sets the level of the log to `log.level`, and back once no RM names one.
class LogLevelOverride {
 public:
  LogLevelOverride() = default;
  LogLevelOverride(const LogLevelOverride&) = delete;
  LogLevelOverride& operator=(const LogLevelOverride&) = delete;
  ~LogLevelOverride() { Follow({}); }

  void Follow(absl::Span<const Registration* const> all);

 private:
  // The program's own level, while it is overridden.
  std::optional<int> own_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_EXTRA_CONFIG_H_
