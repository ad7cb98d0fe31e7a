#ifndef BERTH_SCHEDULER_EXPLAIN_EXPLAIN_H_
#define BERTH_SCHEDULER_EXPLAIN_EXPLAIN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/quantity.h"
#include "scheduler/output.h"

// Why an application waits, as plain data. It is worked out when asked, by the
// checks that the scheduler itself decides by. docs/waiting.md lists the codes.

namespace berth {

struct Partition;

struct Reason {
  // Stable. A string literal.
  const char* code = "";
  std::string message;
  // What would remove this obstacle. Another may stand behind it.
  std::string remedy;
};

// Asks that are alike, and the one thing that blocks them now.
struct Wait {
  Reason reason;
  // Placements, and the size of the first.
  int64_t count = 0;
  NamedResource size;
  // The first few.
  std::vector<std::string> keys;
  std::optional<absl::Time> since;
};

struct Explanation {
  std::string partition;
  // Empty while it has none.
  std::string queue;
  ApplicationState state = ApplicationState::kNew;
  // In the order in which they would be placed.
  std::vector<Wait> waits;
  // How many more there are. Each may cost a look at every node.
  int64_t more_waits = 0;
};

// Of the ask with `key`, or of all if that is empty. Nothing if there is no
// such live application. Changes no decision.
std::optional<Explanation> Explain(Partition& partition, absl::string_view id,
                                   absl::string_view key, absl::Time now);

}  // namespace berth

#endif  // BERTH_SCHEDULER_EXPLAIN_EXPLAIN_H_
