#ifndef BERTH_SHIMS_SESSION_SESSION_H_
#define BERTH_SHIMS_SESSION_SESSION_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "shims/ledger/ledger.h"
#include "shims/session/address_list.h"
#include "shims/session/connection.h"
#include "shims/session/send_queue.h"
#include "shims/session_options.h"
#include "si-proto/notices.h"
#include "si-proto/scheduler_api.h"

namespace berth::client {

// One registration of a shim, over any number of connections. Thread-safe.
//
// It has two threads. The dialer (dialer.cc) runs one Connection after another
// and queues what arrives. The courier (courier.cc) takes each notice through
// the ledger to the callback. The courier also replays, between two notices, so
// a replay never catches a gang half delivered.
class Session final : private Connection::Owner, private ProposalBook {
 public:
  Session(SessionOptions options,
          const si::v1::RegisterResourceManagerRequest& registration,
          std::shared_ptr<ResourceManagerCallback> callback);
  // Close() and Join().
  ~Session() override;

  // Returns once a server has taken the registration, or with why none has.
  absl::Status Open();
  // After a successful Open().
  void StartCallbacks();

  // For an AllocationRequest, ApplicationRequest, NodeRequest or TakeBack.
  template <typename Request>
  absl::Status Send(const Request& request);
  absl::Status Configure(const si::v1::UpdateConfigurationRequest& request);

  // While it is paused, it has no connection and seeks none.
  void Pause(bool paused);
  // No further callback begins. It may be called from one.
  void Close();
  // After Close(): waits for a callback in progress. Not thread-safe.
  void Join();
  // Whether the last callback has returned.
  bool finished() const { return finished_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // A call of Configure(), on whose stack it lives.
  struct Reload {
    const si::v1::UpdateConfigurationRequest& request;
    std::optional<absl::Status> result;
  };

  // Those that follow need `mutex_`, unless they are overrides or threads.
  bool over() const { return closed_ || !loss_.ok(); }
  absl::Status CheckNotOver() const;
  void Flush();
  // Nothing more of the connection is delivered, and the dialer moves on.
  void Drop(const absl::Status& cause);

  void Dial();
  absl::Duration Attempt(Lock& lock);
  void Report(Lock& lock, const std::string& address,
              const absl::Status& status);
  void NoteConfigured(const v1::Configured& configured);
  std::string NextMessage() override;
  void Received(Arrival arrival) override;
  void Tick() override;

  void Deliver();
  void DeliverNotice(Lock& lock, v1::Notice& notice);
  void DeliverOwed(Lock& lock, const std::vector<v1::Notice>& notices);
  void Call(Lock& lock, const v1::Notice& notice);
  void Reply(const v1::Answer& answer);
  bool stale() const { return delivering_ != epoch_; }
  absl::Status Check(const std::string& application, const std::string& key,
                     const std::string& node) override;
  absl::Status Take(const si::v1::Allocation& member) override;

  const SessionOptions options_;
  const std::shared_ptr<ResourceManagerCallback> callback_;

  std::mutex mutex_;
  // For the courier, and for all others.
  std::condition_variable arrived_;
  std::condition_variable changed_;
  // With the latest configuration.
  v1::Open open_;
  AddressList addresses_;
  SendQueue outgoing_;
  Ledger ledger_;
  // One goes at a time. It has been sent, if there is a connection.
  Reload* reload_ = nullptr;

  // Null between connections, and once the present one has been dropped.
  Connection* connection_ = nullptr;
  // Counts the drops. `delivering_` is its value for the notice in hand.
  uint64_t epoch_ = 0;
  uint64_t delivering_ = 0;
  // Whether a member of the proposal in hand has been taken.
  bool within_gang_ = false;
  std::deque<Arrival> arrivals_;
  size_t arrived_bytes_ = 0;
  // These four are of the present connection.
  std::optional<std::chrono::steady_clock::time_point> opened_at_;
  std::optional<std::chrono::steady_clock::time_point> stand_ins_due_;
  // Requests sent before the replay. Absent after it.
  std::optional<uint64_t> before_replay_;
  size_t replay_bytes_ = 0;

  bool registered_ = false;
  bool paused_ = false;
  bool closed_ = false;
  absl::Status loss_;
  std::atomic<bool> finished_ = false;
  // The dialer's own.
  std::vector<std::string> reported_;

  std::thread dialer_;
  std::thread courier_;
  std::thread::id courier_id_;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_SESSION_H_
