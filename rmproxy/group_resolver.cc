#include "rmproxy/group_resolver.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/limits.h"

namespace berth {
namespace {

constexpr size_t kThreads = 4;

// Calls one of libc's get…_r() functions with a larger and larger buffer. A
// group's entry lists all its members, so it can be very long.
template <typename LookUp>
int WithBuffer(std::vector<char>& buffer, const LookUp& look_up) {
  for (;;) {
    const int error = look_up(buffer.data(), buffer.size());
    if (error != ERANGE || buffer.size() >= 64 * limits::kMiB) return error;
    buffer.resize(buffer.size() * 4);
  }
}

std::vector<gid_t> GroupIds(const std::string& user, gid_t primary) {
  std::vector<gid_t> ids(32);
  int count = static_cast<int>(ids.size());
  while (getgrouplist(user.c_str(), primary, ids.data(), &count) < 0 &&
         std::cmp_greater(count, ids.size())) {
    ids.resize(count);
  }
  ids.resize(std::min<size_t>(count, ids.size()));
  return ids;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> LookUpGroups(const std::string& user) {
  std::vector<char> buffer(4 * limits::kKiB);
  passwd account{};
  passwd* found = nullptr;
  const int error = WithBuffer(buffer, [&](char* data, size_t size) {
    return getpwnam_r(user.c_str(), &account, data, size, &found);
  });
  if (error != 0)
    return absl::UnavailableError(std::generic_category().message(error));
  if (found == nullptr)
    return absl::NotFoundError("the system has no such user");

  std::vector<std::string> names;
  for (const gid_t id : GroupIds(user, account.pw_gid)) {
    group entry{};
    group* named = nullptr;
    WithBuffer(buffer, [&](char* data, size_t size) {
      return getgrgid_r(id, &entry, data, size, &named);
    });
    names.push_back(named != nullptr ? named->gr_name : absl::StrCat(id));
  }
  return names;
}

struct GroupResolver::Pool {
  boost::asio::thread_pool threads{kThreads};
};

GroupResolver::GroupResolver() = default;
GroupResolver::~GroupResolver() = default;

void GroupResolver::Resolve(std::string user,
                            std::function<void(UserResolved)> done) {
  if (pool_ == nullptr) pool_ = std::make_unique<Pool>();
  boost::asio::post(pool_->threads,
                    [user = std::move(user), done = std::move(done)] {
                      done({.user = user, .groups = LookUpGroups(user)});
                    });
}

}  // namespace berth
