#ifndef BERTH_RMPROXY_GROUP_RESOLVER_H_
#define BERTH_RMPROXY_GROUP_RESOLVER_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "scheduler/model/input.h"

namespace berth {

// The groups of `user` as the system's name service (NSS) has them, the primary
// one first. It may block for as long as a directory server takes.
absl::StatusOr<std::vector<std::string>> LookUpGroups(const std::string& user);

// Looks users up on a few threads of its own, which start with the first
// request. Askers take turns, so one with many users does not hold up another.
// The destructor waits for the look-ups in progress only.
class GroupResolver {
 public:
  using LookUp = std::function<absl::StatusOr<std::vector<std::string>>(
      const std::string&)>;

  explicit GroupResolver(LookUp look_up = LookUpGroups);
  ~GroupResolver();

  // Not thread-safe. `done` is called on one of those threads; or at once, with
  // an error, if too much waits for `asker`; or never, if that has expired.
  void Resolve(std::weak_ptr<void> asker, std::string user,
               std::function<void(UserResolved)> done);

 private:
  struct Request {
    std::string user;
    std::function<void(UserResolved)> done;

    // Roughly, with what the scheduler keeps for it.
    size_t bytes() const { return 256 + user.size(); }
  };
  struct Line {
    std::weak_ptr<void> asker;
    std::deque<Request> requests;
    size_t bytes = 0;
  };

  void Work(const std::stop_token& stop);

  const LookUp look_up_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  // None is empty. The first has the next turn.
  std::list<Line> lines_;
  std::vector<std::jthread> threads_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GROUP_RESOLVER_H_
