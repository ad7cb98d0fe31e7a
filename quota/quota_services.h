#ifndef BERTH_QUOTA_QUOTA_SERVICES_H_
#define BERTH_QUOTA_QUOTA_SERVICES_H_

#include <memory>

#include "absl/status/statusor.h"
#include "quota/settings.h"

namespace berth {

class ClusterAdmin;
class Database;
class JobAdmission;
class TokenBroker;
class TokenPools;
class UsageLedger;
class Watchdog;

// Token pools and usage history, running: their stores and their threads. A
// scheduler that uses the broker must end before this does.
class SharedQuotas {
 public:
  // It does not wait for Redis, which may come up later. `database` must
  // outlive it.
  SharedQuotas(const ServerSettings& settings, Database& database);
  // Gives the store one try at the releases that are under way.
  ~SharedQuotas();

  TokenPools& pools();
  TokenBroker& broker();
  UsageLedger& usage();
  Watchdog& watchdog();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

// The parts that read the scheduler, running: job admission and the reports of
// its partitions' usage. It must end before anything that Start() is given.
class ClusterQuotas {
 public:
  static absl::StatusOr<std::unique_ptr<ClusterQuotas>> Start(
      const ServerSettings& settings, Database& database, SharedQuotas& shared,
      ClusterAdmin& cluster);
  ~ClusterQuotas();

  JobAdmission& admission();

 private:
  struct Parts;

  explicit ClusterQuotas(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace berth

#endif  // BERTH_QUOTA_QUOTA_SERVICES_H_
