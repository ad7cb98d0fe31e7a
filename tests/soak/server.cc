#include "tests/soak/server.h"

#include <array>
#include <utility>
#include <vector>

namespace berth::soak {
namespace {

void LookUp(Stage& stage, Thread& thread, std::string user,
            std::weak_ptr<Mailbox> mailbox) {
  UserResolved answer{.user = std::move(user),
                      .groups = std::vector<std::string>{"dev"}};
  if (stage.stormy() && stage.OneIn(6)) {
    stage.Count("fault: failed or lost user look-up");
    if (stage.OneIn(3)) return;
    answer.groups = absl::NotFoundError("no such user");
  }
  thread.PostAfter(
      stage.Within(absl::Milliseconds(stage.OneIn(10) ? 12'000 : 20)),
      [answer = std::move(answer), mailbox = std::move(mailbox)] {
        if (const auto open = mailbox.lock())
          open->Send(answer, 0).IgnoreError();
      });
}

}  // namespace

Server::Server(Site& site)
    : loop(site.stage, "event: a task of the scheduler's loop"),
      resolver_thread(site.stage, "event: a user is looked up"),
      watchdog_thread(site.stage, "event: a task of the watchdog"),
      token_thread(site.stage, "event: a task of the token store"),
      keeper_thread(site.stage, "event: a task of the lease keeper"),
      usage_thread(site.stage, "event: a task of usage history"),
      reporter_thread(site.stage, "event: a task of usage history"),
      admission_thread(site.stage, "event: a task of job admission"),
      watchdog(watchdog_thread, site.settings.store.timeout),
      pools(site.settings.pools, site.store, token_thread, watchdog),
      keeper(pools, keeper_thread, site.settings.token_lease),
      usage(site.settings.usage, site.store, usage_thread, watchdog),
      dispatcher(
          loop,
          [this, &site](std::string user, std::weak_ptr<Mailbox> mailbox) {
            LookUp(site.stage, resolver_thread, std::move(user),
                   std::move(mailbox));
          },
          site.options, &keeper) {
  loop.set_pace(site.loop_pace);
  loop.set_check(site.after_scheduler);
  keeper.SetListener([this](const std::string& pool, int64_t count) {
    loop.Post([this, freed = TokensFreed{pool, count}] {
      dispatcher.NoteFreed(freed);
    });
  });
  Require(dispatcher.SetQueues(site.admin_queues).ok(),
          "the administrators' queues are refused at the start");

  // These two wait while the loop serves them, so they can call it directly.
  if (site.traits.history) {
    reporter_thread.set_check(site.after_scheduler);
    reporter.emplace(
        usage,
        UsageReporter::Scheduler{
            .take_samples =
                [this](bool all) { return dispatcher.TakeUsageSamples(all); },
            .set_history =
                [this](const std::string& cluster, UsageHistory history) {
                  dispatcher.SetUsageHistory({cluster, std::move(history)});
                }},
        reporter_thread);
  }
  if (site.has_jobs) {
    admission_thread.set_check(site.after_admission);
    admission.emplace(
        site.settings.admission, *site.database,
        LoadAdmissionRecords(*site.database).value(),
        [this](const RoomQuery& query) {
          dispatcher.WatchChanges(query.on_change);
          return ReadRoomIn(dispatcher.cluster(), query);
        },
        admission_thread, watchdog);
  }
}

Site::Site(Stage& stage) : stage(stage) {
  traits = {.resolver = stage.OneIn(3),
            .named_limits = stage.OneIn(2),
            .history = stage.OneIn(4),
            .machines = stage.OneIn(3)};
  has_jobs = stage.OneIn(4);
  has_extra = stage.OneIn(4);
  // At the slowest, a turn of the loop takes one request and 64 steps.
  loop_pace = absl::Microseconds(stage.AnyOf(std::array{1, 150, 1000}));
  options.victim_wait = absl::Seconds(10);
  settings.token_lease = absl::Seconds(20 + stage.Below(40));
  settings.admission = {.assume_timeout = absl::Seconds(20),
                        .starvation_after = absl::Seconds(30)};
  settings.usage = {.half_life = absl::Minutes(1),
                    .interval = absl::Seconds(15),
                    .report = true};
  for (int left = stage.OneIn(2) ? 0 : 1 + stage.Below(2); left > 0; --left) {
    const std::string name = absl::StrCat("pool", left);
    PoolSettings& pool = settings.pools.emplace_back(
        PoolSettings{name, name, 1 + stage.Below(6)});
    if (stage.OneIn(2)) pool.project_cap = 1 + stage.Below(3);
    if (stage.OneIn(4)) pool.domain_cap = 1 + stage.Below(2);
    options.pools[name] = pool.quota;
  }
}

void Site::Restart() {
  server.reset();
  server = std::make_unique<Server>(*this);
}

std::string Site::RandomQueues() {
  std::string text = "partitions: [" + testing::RandomPartition(stage, traits);
  if (has_extra && !stage.OneIn(3)) {
    testing::PartitionTraits extra = traits;
    extra.name = "extra";
    text += ", " + testing::RandomPartition(stage, extra);
  }
  return text + "]";
}

}  // namespace berth::soak
