#ifndef BERTH_RMPROXY_GROUP_RESOLVER_H_
#define BERTH_RMPROXY_GROUP_RESOLVER_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scheduler/events.h"

namespace berth {

// The groups of `user` as the system's name service (NSS) has them, the primary
// one first. It may block for as long as a directory server takes.
absl::StatusOr<std::vector<std::string>> LookUpGroups(const std::string& user);

// Runs LookUpGroups() on a few threads of its own, which start with the first
// request. The destructor waits for the look-ups in progress only.
class GroupResolver {
 public:
  GroupResolver();
  ~GroupResolver();

  // Not thread-safe. `done` is called on one of those threads.
  void Resolve(std::string user, std::function<void(UserResolved)> done);

 private:
  struct Pool;

  std::unique_ptr<Pool> pool_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GROUP_RESOLVER_H_
