#ifndef BERTH_SCHEDULER_VIEWS_EXPLAIN_H_
#define BERTH_SCHEDULER_VIEWS_EXPLAIN_H_

// Why an application waits, as plain data. It is worked out when asked, by the
// checks that the scheduler itself decides by. docs/waiting.md lists the codes.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/model/records.h"

namespace berth {

struct Partition;

// Asks that are alike, and the one thing that blocks them now.
struct Wait {
  Reason reason;
  // Placements, and the size of the first.
  int64_t count = 0;
  NamedResource size;
  // The first few.
  std::vector<std::string> keys;
  std::optional<absl::Time> since;
  // How many asks and gangs of its own application are before the first. A
  // Forecast adds those of the others. Unset if they have their room already,
  // or no queue yet.
  std::optional<int64_t> ahead_in_application;
};

struct Explanation {
  std::string partition;
  // Empty while it has none.
  std::string queue;
  ApplicationState state = ApplicationState::kNew;
  // What administrators have ordered that bears on it, in words.
  std::vector<std::string> controls;
  // In the order in which they would be placed.
  std::vector<Wait> waits;
  // How many more there are. Each may cost a look at every node.
  int64_t more_waits = 0;
};

// Of the ask with `key`, or of all if that is empty. Nothing if there is no
// such live application.
std::optional<Explanation> Explain(const Partition& partition,
                                   absl::string_view id, absl::string_view key,
                                   absl::Time now);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_EXPLAIN_H_
