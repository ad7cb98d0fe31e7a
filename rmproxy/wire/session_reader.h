#ifndef BERTH_RMPROXY_WIRE_SESSION_READER_H_
#define BERTH_RMPROXY_WIRE_SESSION_READER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "rmproxy/mailbox.h"
#include "rmproxy/wire/records.h"
#include "scheduler/model/options.h"
#include "si-proto/shim.pb.h"

namespace berth {

ShimOffers OffersOf(const v1::Open& open);

// Turns the requests of a session, after its `open`, into items for the inbox,
// and checks that they come in turn. One thread at a time may read.
class SessionReader {
 public:
  // Nothing for a part of a restore that is not the last.
  using Result = absl::StatusOr<std::optional<Mailbox::InboxItem>>;

  explicit SessionReader(const v1::Open& open)
      : rm_(open.registration().rmid()), awaits_restore_(open.checkpoints()) {}

  // It may take what it needs from the request. A fault ends the session.
  Result Read(v1::Request& request, absl::Time now);
  // While this holds, one request may take long to read.
  bool awaits_restore() const { return awaits_restore_; }

  // Before a response goes out. Any thread may call this.
  void NoteSent(const v1::SessionResponse& response);

 private:
  template <typename Update>
  Result ReadUpdate(Update& update);
  Result ReadAnswers(const v1::Answers& answers);
  Result ReadRestore(v1::Restore& part, absl::Time now);
  absl::Status CheckRm(const std::string& rm) const;

  std::string rm_;
  bool awaits_restore_;
  RawRecords records_;
  size_t record_bytes_ = 0;
  uint64_t last_answered_ = 0;
  std::atomic<uint64_t> last_asked_ = 0;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_SESSION_READER_H_
