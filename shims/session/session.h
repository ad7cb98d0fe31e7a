#ifndef BERTH_SHIMS_SESSION_SESSION_H_
#define BERTH_SHIMS_SESSION_SESSION_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "shims/session/address_list.h"
#include "shims/session/connection.h"
#include "shims/session/recovery.h"
#include "shims/session_options.h"
#include "si-proto/scheduler_api.h"

namespace berth::client {

// One registration of a shim, over any number of connections. Thread-safe.
//
// The dialer (dialer.cc) runs one Connection after another, and queues whole
// commits. The courier (courier.cc) takes their notices to the callback, and
// knows nothing of connections.
class Session final : private Connection::Owner {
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
  absl::Status Send(v1::Request::KindCase kind,
                    const google::protobuf::MessageLite& request);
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

  // Those that follow need `mutex_`, unless they are overrides or threads.
  void End();
  absl::Status CheckNotOver() const;
  absl::Status CheckMaySend();
  void Flush();
  // No further commit of the connection is taken, and the dialer moves on.
  void Drop(const absl::Status& cause);

  void Dial();
  absl::Duration Attempt(Lock& lock);
  void Report(Lock& lock, const std::string& address,
              const absl::Status& status);
  void Queue(Committed commit);
  std::string NextMessage() override;
  void Received(Arrival arrival) override;

  void Deliver();
  void DeliverCommits();
  void Reply(const v1::Answer& answer);

  const SessionOptions options_;
  const std::shared_ptr<ResourceManagerCallback> callback_;

  std::mutex mutex_;
  // For the courier, and for all others.
  std::condition_variable arrived_;
  std::condition_variable changed_;
  AddressList addresses_;
  Recovery recovery_;
  // The calls of Configure() that wait, by the numbers of their requests.
  std::map<uint64_t, std::optional<absl::Status>> outcomes_;

  // For the courier. The bytes include the commit in hand.
  std::deque<Committed> commits_;
  size_t commit_bytes_ = 0;
  // Whether those have passed the limit since they were last 0.
  bool behind_ = false;

  // Null between connections, and once the present one has been dropped.
  Connection* connection_ = nullptr;
  // When the present one made its first commit.
  std::optional<std::chrono::steady_clock::time_point> opened_at_;

  bool registered_ = false;
  bool paused_ = false;
  bool closed_ = false;
  absl::Status loss_;
  // Whether it is closed or lost. It may be read without the lock.
  std::atomic<bool> over_ = false;
  std::atomic<bool> finished_ = false;
  // The dialer's own.
  std::vector<std::string> reported_;

  std::thread dialer_;
  std::thread courier_;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_SESSION_H_
