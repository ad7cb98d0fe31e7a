#ifndef BERTH_TESTS_SOAK_TALLY_H_
#define BERTH_TESTS_SOAK_TALLY_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace berth::soak {

// All that a run counts. An event is one task of one simulated thread; the
// other groups count what happens within events.
inline constexpr auto kCounterNames = std::to_array<std::string_view>({
    "event: a shim acts",
    "event: a shim dials, or its timer fires",
    "event: the server reads a message",
    "event: a task of the scheduler's loop",
    "event: a writer empties an outbox",
    "event: a shim reads a message",
    "event: a user is looked up",
    "event: a task of the lease keeper",
    "event: a task of the token store",
    "event: a task of the watchdog",
    "event: a task of usage history",
    "event: a task of job admission",
    "event: an administrator or a workload calls",
    "event: a fault begins or ends",

    "sent: request",
    "sent: node",
    "sent: node change",
    "sent: node removal",
    "sent: application",
    "sent: gang",
    "sent: application removal",
    "sent: ask",
    "sent: counted ask",
    "sent: reused key",
    "sent: replay",
    "sent: resize or move",
    "sent: foreign allocation",
    "sent: release",
    "sent: release of a whole application",
    "sent: confirmation",
    "sent: take-back",
    "sent: bad entry",
    "sent: shim's reload",
    "sent: administrator's reload",
    "sent: administrator's read",
    "sent: workload's token call",
    "sent: job or quota call",

    "fault: server restart",
    "fault: shim restart",
    "fault: broken connection",
    "fault: delayed stream",
    "fault: shim stops reading",
    "fault: shim closes its streams",
    "fault: flood of unread responses",
    "fault: stalled server thread",
    "fault: store error",
    "fault: store error after the commit",
    "fault: store disconnected",
    "fault: disk full",
    "fault: failed or lost user look-up",

    "outcome: placement",
    "outcome: replay confirmed",
    "outcome: placeholder placed",
    "outcome: placeholder replaced",
    "outcome: placeholder timed out",
    "outcome: victim",
    "outcome: rejection",
    "outcome: predicate refused",
    "outcome: preemption predicate",
    "outcome: reported unschedulable",
    "outcome: application completed",
    "outcome: application failed",
    "outcome: reload refused",
    "outcome: partition dropped",
    "outcome: RM forgotten",
    "outcome: checkpoint restored",
    "outcome: reload queued without a server",
    "outcome: dropped for not reading",
    "outcome: dropped for not answering",
    "outcome: token granted",
    "outcome: token refused",
    "outcome: token kept above the quota",
    "outcome: lease lapsed",
    "outcome: job admitted",
    "outcome: usage stored",

    "check: a partition's invariants",
    "check: the restored state against the server's",
    "check: a shim's books against the scheduler's",
    "check: a placement against its node",
    "check: a placement against its quotas",
    "check: the store's tokens against what runs",
    "check: the reference finds nothing to do",
    "check: all is back at zero",
});

// One of those names, looked up by the compiler.
class Counter {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor)
  consteval Counter(const char* name) {
    while (kCounterNames.at(index_) != name) ++index_;
  }

  size_t index() const { return index_; }
  std::string_view name() const { return kCounterNames[index_]; }

 private:
  size_t index_ = 0;
};

// Plain data, so that it can lie in shared memory and outlive a crash.
struct Tally {
  int64_t events = 0;
  // Of the order and times of all events, and of all that the shims have heard.
  uint64_t digest = 0;
  std::array<int64_t, kCounterNames.size()> counts = {};

  void Mix(uint64_t value) { digest = (digest ^ value) * 0x100000001b3 + 1; }
  void Mix(std::string_view text) {
    for (const char c : text) Mix(static_cast<uint64_t>(c));
  }
};

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_TALLY_H_
