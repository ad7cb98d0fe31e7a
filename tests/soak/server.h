#ifndef BERTH_TESTS_SOAK_SERVER_H_
#define BERTH_TESTS_SOAK_SERVER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "quota/jobs/job_admission.h"
#include "quota/pools/pool_keeper.h"
#include "quota/usage/usage_reporter.h"
#include "rmproxy/dispatcher.h"
#include "tests/histories/random_queues.h"
#include "tests/soak/faulty_store.h"
#include "tests/soak/stage.h"

namespace berth::soak {

struct Site;

// One life of `berth serve`, without its sockets. It is wired as RmProxy,
// SharedQuotas and ClusterQuotas wire the real one.
struct Server {
  explicit Server(Site& site);

  // Whether no call about a token is on its way.
  bool tokens_at_rest() const {
    return token_thread.idle() && keeper_thread.idle();
  }

  Thread loop;
  Thread resolver_thread;
  Thread watchdog_thread;
  Thread token_thread;
  Thread keeper_thread;
  Thread usage_thread;
  Thread reporter_thread;
  Thread admission_thread;

  Watchdog watchdog;
  TokenPools pools;
  PoolKeeper keeper;
  UsageLedger usage;
  Dispatcher dispatcher;
  std::optional<UsageReporter> reporter;
  std::optional<JobAdmission> admission;
};

// What outlives a server: its settings and its data. The seed chooses which
// features are in use.
struct Site {
  explicit Site(Stage& stage);

  // Kills the server, if there is one, and starts another.
  void Restart();
  // A valid queues.yaml.
  std::string RandomQueues();

  Stage& stage;
  ServerSettings settings;
  SchedulerOptions options;
  testing::PartitionTraits traits;
  bool has_jobs = false;
  // Whether there is a partition `extra`.
  bool has_extra = false;

  absl::Duration loop_pace;

  // Called after each event that has run code of the scheduler, or of job
  // admission.
  std::function<void()> after_scheduler;
  std::function<void()> after_admission;

  const std::unique_ptr<Database> database = Database::InMemory();
  FaultyStore store{stage, *database};
  AdminQueues admin_queues;
  std::unique_ptr<Server> server;
};

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_SERVER_H_
