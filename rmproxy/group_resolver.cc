#include "rmproxy/group_resolver.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/limits.h"
#include "core/text.h"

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
    names.push_back(named != nullptr ? Printable(named->gr_name)
                                     : absl::StrCat(id));
  }
  return names;
}

GroupResolver::GroupResolver(LookUp look_up) : look_up_(std::move(look_up)) {}

GroupResolver::~GroupResolver() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void GroupResolver::Resolve(std::weak_ptr<void> asker, std::string user,
                            std::function<void(UserResolved)> done) {
  while (threads_.size() < kThreads)
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  Request request{.user = std::move(user), .done = std::move(done)};
  std::unique_lock lock(mutex_);
  lines_.remove_if([](const Line& line) { return line.asker.expired(); });
  auto line = std::ranges::find_if(lines_, [&](const Line& other) {
    return !asker.owner_before(other.asker) && !other.asker.owner_before(asker);
  });
  if (line == lines_.end()) {
    line = lines_.insert(line, {.asker = std::move(asker)});
  } else if (line->bytes + request.bytes() > limits::kWaitingLookUpBytes) {
    lock.unlock();
    return request.done(
        {.user = std::move(request.user),
         .groups = absl::ResourceExhaustedError(absl::StrCat(
             "the look-ups that wait are at the limit of ",
             limits::kWaitingLookUpBytes / limits::kMiB, " MiB"))});
  }
  line->bytes += request.bytes();
  line->requests.push_back(std::move(request));
  has_work_.notify_one();
}

void GroupResolver::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return !lines_.empty(); }) &&
         !stop.stop_requested()) {
    Line& line = lines_.front();
    const Request request = std::move(line.requests.front());
    line.requests.pop_front();
    line.bytes -= request.bytes();
    if (line.requests.empty() || line.asker.expired()) {
      lines_.pop_front();
    } else {
      lines_.splice(lines_.end(), lines_, lines_.begin());
    }
    lock.unlock();
    request.done({.user = request.user, .groups = look_up_(request.user)});
    lock.lock();
  }
}

}  // namespace berth
