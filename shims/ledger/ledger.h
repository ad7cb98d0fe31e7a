#ifndef BERTH_SHIMS_LEDGER_LEDGER_H_
#define BERTH_SHIMS_LEDGER_LEDGER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "shims/ledger/request_sink.h"
#include "si-proto/shim.pb.h"

namespace berth::client {

struct Books;

// Makes a series of servers look like one that never fails.
//
// It knows what the shim has said and what it has been told, and nothing else
// counts: a placement that was lost on the wire never happened. Each request
// goes through Submit(), each notice through Begin(), Sift() and End() just
// before it is delivered, and each new connection starts with Replay().
//
// Not thread-safe. It does no I/O and reads no clock.
class Ledger {
 public:
  // `sink` must outlive it, and drops what it gets while there is no server.
  Ledger(std::string rm, RequestSink& sink);
  ~Ledger();

  void Submit(const si::v1::AllocationRequest& request, absl::Time now);
  void Submit(const si::v1::ApplicationRequest& request, absl::Time now);
  void Submit(const si::v1::NodeRequest& request, absl::Time now);
  void Submit(const v1::TakeBack& request, absl::Time now);
  // Counts a request that goes round the ledger.
  void SkipNumber();

  // For a server that has had `sent` requests, none of them from the ledger.
  // Returns the answers that the last server left owing.
  std::vector<v1::Notice> Replay(uint64_t sent, absl::Time now);

  // Return the ledger's own answers, to deliver before and after a notice.
  std::vector<v1::Notice> Begin(uint64_t handled, absl::Time now);
  std::vector<v1::Notice> End();
  // Removes what the shim must not hear, and says whether anything is left.
  bool Sift(v1::Notice& notice);

  // For the notice begun: why the shim need not be asked about this, if so.
  absl::Status CheckWanted(const std::string& application,
                           const std::string& key, const std::string& node);
  // Enters a member of the proposal begun as placed, or says why not.
  absl::Status TakeProposed(const si::v1::Allocation& member);

  // Whether a replay has left room held for replacements that the break cut
  // short. Once the server has had time for them, release the rest.
  bool has_stand_ins() const;
  void ReleaseStandIns();

  // The answers that wait for a server. Only they can grow while the cluster
  // does not.
  size_t unanswered() const;

 private:
  std::unique_ptr<Books> books_;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_LEDGER_H_
