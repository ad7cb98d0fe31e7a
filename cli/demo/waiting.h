#ifndef BERTH_CLI_DEMO_WAITING_H_
#define BERTH_CLI_DEMO_WAITING_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace berth {

// Polls until `done` gives true or an error. Fails after a minute, with `what`
// in the message, and at once if a deferred signal has come.
absl::Status WaitFor(absl::string_view what,
                     absl::FunctionRef<absl::StatusOr<bool>()> done);

// While one lives, the signals that would end the process only make WaitFor()
// fail, so that the caller can unwind and clean up. The destructor then lets
// such a signal take effect.
class DeferredSignals {
 public:
  DeferredSignals();
  ~DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

  bool pending() const;
};

}  // namespace berth

#endif  // BERTH_CLI_DEMO_WAITING_H_
