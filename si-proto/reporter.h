#ifndef BERTH_SI_PROTO_REPORTER_H_
#define BERTH_SI_PROTO_REPORTER_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "si-proto/scheduler_api.h"
#include "si-proto/shim.pb.h"

namespace berth {

// Calls UpdateContainerSchedulingState() and SendEvent() on a thread of its
// own. A shim writes to its API server there, which must hold up no proposal.
// Thread-safe.
class Reporter {
 public:
  // No call begins once `wanted` returns false. Past `most_bytes`, the oldest
  // events are dropped, and then the oldest of the rest.
  Reporter(ResourceManagerCallback& callback, size_t most_bytes,
           std::function<bool()> wanted)
      : callback_(callback),
        most_bytes_(most_bytes),
        wanted_(std::move(wanted)) {}
  // Drops what waits, and waits for a call in progress.
  ~Reporter();

  void Add(const si::v1::UpdateContainerSchedulingStateRequest& state);
  void Add(const v1::Events& events);
  // Drops the reports about the asks that this places or releases.
  void Withdraw(const si::v1::AllocationResponse& response);

 private:
  using States = std::list<si::v1::UpdateContainerSchedulingStateRequest>;
  // An application and a key.
  using AskName = std::pair<std::string, std::string>;

  void Run();
  // These need `mutex_`.
  void NoteAdded(size_t bytes);
  void Erase(const AskName& name);
  States TakeState();
  v1::Events TakeEvents();

  ResourceManagerCallback& callback_;
  const size_t most_bytes_;
  const std::function<bool()> wanted_;

  std::mutex mutex_;
  std::condition_variable added_;
  // Oldest first.
  States states_;
  std::map<AskName, States::iterator> by_ask_;
  std::deque<v1::Events> events_;
  size_t bytes_ = 0;
  bool stopping_ = false;
  // Spares each placement the lock.
  std::atomic<bool> has_states_ = false;
  // From the first report on.
  std::thread thread_;
};

}  // namespace berth

#endif  // BERTH_SI_PROTO_REPORTER_H_
