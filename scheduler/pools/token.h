#ifndef BERTH_SCHEDULER_POOLS_TOKEN_H_
#define BERTH_SCHEDULER_POOLS_TOKEN_H_

#include <cstdint>
#include <string>
#include <tuple>

namespace berth {

// The token of an ask that is tagged with a pool. Its execution is `berth`. No
// part is empty, and neither project nor domain has a `:`.
struct AskToken {
  std::string pool;
  std::string project;
  std::string domain;
  // `<qualified partition>/<application>/<key>`.
  std::string name;

  bool operator==(const AskToken&) const = default;
  bool operator<(const AskToken& other) const {
    return std::tie(pool, project, domain, name) <
           std::tie(other.pool, other.project, other.domain, other.name);
  }
};

enum class TokenVerdict : uint8_t {
  kGranted,
  kPoolFull,
  kProjectFull,
  kDomainFull,
  kStoreDown,
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_POOLS_TOKEN_H_
