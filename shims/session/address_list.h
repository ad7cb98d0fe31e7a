#ifndef BERTH_SHIMS_SESSION_ADDRESS_LIST_H_
#define BERTH_SHIMS_SESSION_ADDRESS_LIST_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "shims/session_options.h"

namespace berth::client {

// Starts the message of an UNAVAILABLE. Berth gives no other sign of refusing a
// certificate, but a proxy whose server is down may do the same.
inline constexpr char kHungUp[] =
    "the server hung up at once, as Berth does if the client certificate is "
    "missing or not trusted";

// Decides where to connect next, after what pause, and when to give up. Not
// thread-safe. It reads no clock.
class AddressList {
 public:
  // `options` must outlive it, and have an address.
  explicit AddressList(const SessionOptions& options);

  const std::string& current() const { return options_.addresses[current_]; }

  // The attempt on current() has ended, after being open for `lasted` if it
  // opened. Moves on, and returns the pause before the next.
  absl::Duration NoteEnd(const absl::Status& cause,
                         std::optional<absl::Duration> lasted);

  // Not OK once trying again is pointless or forbidden. One standby that
  // refuses must not end a registration that the others would take, so that
  // needs a refusal from each. Before the first session, it needs one and no
  // success, and hanging up three times in a row counts as one.
  const absl::Status& verdict() const { return verdict_; }

  // How each address last failed.
  std::string Summary() const;

 private:
  absl::Status Judge() const;

  const SessionOptions& options_;
  size_t current_ = 0;
  // Since the last sound session.
  size_t failures_ = 0;
  absl::Duration backoff_;
  bool ever_opened_ = false;
  // By address, since the last session that opened.
  std::vector<absl::Status> causes_;
  // By address, in a row.
  std::vector<int> hang_ups_;
  absl::Status verdict_;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_ADDRESS_LIST_H_
