// Workloads in which a little changes while much waits.

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/model/run_time.h"
#include "tests/bench/workloads.h"

namespace berth::bench {
namespace {

struct Crowd {
  int nodes = 0;
  int applications = 0;
  int running = 0;
  int waiting = 0;
};

void Fill(Rig& rig, const Crowd& crowd) {
  const Size size = MakeSize(1, 4);
  rig.SendMany(crowd.running, [&](int i) {
    AllocationEntry replay = AskOf(i % crowd.applications, i, size);
    replay.node = absl::StrCat("node-", i % crowd.nodes);
    return replay;
  });
  Expect(rig.SendMany(crowd.waiting,
                      [&](int i) {
                        return AskOf(i % crowd.applications, crowd.running + i,
                                     size);
                      }) == 0,
         "the backlog waits");
  // Long enough for it to reserve, if it can.
  rig.Advance(absl::Seconds(3));
  rig.TakeSeconds();
}

// Releases 100 at a time.
Measurement TurnOver(Rig& rig, const Crowd& crowd) {
  Fill(rig, crowd);
  std::vector<int> order(crowd.running);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(1));
  for (int first = 0; first < crowd.running; first += 100) {
    AllocationUpdate update;
    for (int i = first; i < first + 100; ++i) {
      const AllocationEntry ended =
          AskOf(order[i] % crowd.applications, order[i], nullptr);
      update.releases.push_back(
          {.application = ended.application, .key = ended.key});
    }
    Expect(CountPlaced(rig.Send(std::move(update))) == 100,
           "each release lets one ask in");
  }
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = crowd.running};
}

void AddApplications(Rig& rig, int count) {
  for (int app = 0; app < count; ++app)
    rig.AddApplication(absl::StrCat("app-", app),
                       app % 2 == 0 ? "root.a" : "root.b");
}

// Work ends in the order of its estimates, a little before them.
Measurement EndOneByOne(int scale, const std::string& policy, bool by_quota) {
  constexpr int kReleases = 4000;
  const int nodes = 1000 * scale;
  const int applications = 2000 * scale;
  std::vector<std::string> leaves(10);
  for (size_t i = 0; i < leaves.size(); ++i)
    leaves[i] = absl::StrCat("{name: q", i, "}");
  Rig rig(
      absl::StrCat("{name: p, properties: {application.sort.policy: ", policy,
                   "}, resources: {max: {vcore: ", (by_quota ? 12 : 99) * nodes,
                   "}}, queues: [", absl::StrJoin(leaves, ","), "]}"));
  rig.AddNodes(nodes, MakeSize(16, 64));
  for (int app = 0; app < applications; ++app)
    rig.AddApplication(absl::StrCat("app-", app),
                       absl::StrCat("root.p.q", app % 10));

  std::mt19937 random(1);
  std::vector<AllocationEntry> kinds;
  absl::flat_hash_map<std::string, absl::Duration> lengths;
  for (int app = 0; app < applications; ++app) {
    const int64_t cores = int64_t{1} << (random() % 5);
    const absl::Duration length = absl::Minutes(1 + random() % 600);
    AllocationEntry& kind =
        kinds.emplace_back(AskOf(app, 0, MakeSize(cores, 4 * cores)));
    kind.details = std::make_shared<AskDetails>(AskDetails{
        .tags = {{kExpectedDurationTag, absl::FormatDuration(length)}}});
    lengths[kind.application] = length * 0.9;
  }
  std::multimap<absl::Time, ReleaseEntry> ends;
  const auto hear = [&](const std::vector<Reply>& replies) {
    for (const Reply& reply : replies) {
      if (const auto* placed = std::get_if<Placed>(&reply)) {
        ends.emplace(rig.now() + lengths[placed->application],
                     ReleaseEntry{.application = placed->application,
                                  .key = placed->key});
      }
    }
  };
  for (const AllocationEntry& kind : kinds) {
    AllocationUpdate update{.allocations = std::vector(12, kind)};
    for (size_t i = 0; i < update.allocations.size(); ++i)
      update.allocations[i].key = absl::StrCat("k", i);
    hear(rig.Send(std::move(update)));
  }
  // The first rounds build the indexes that planning needs.
  for (int i = -kReleases; i < kReleases; ++i) {
    if (i == 0) rig.TakeSeconds();
    Expect(!ends.empty(), "work goes on");
    auto end = ends.extract(ends.begin());
    hear(rig.Advance(std::max(end.key() - rig.now(), absl::ZeroDuration())));
    hear(rig.Send({.releases = {std::move(end.mapped())}}));
  }
  const double seconds = rig.TakeSeconds();
  rig.CheckBooks();
  return {.seconds = seconds, .decisions = kReleases};
}

}  // namespace

Measurement PastBacklog(int scale) {
  const int nodes = 1000 * scale;
  const int applications = 100 * scale;
  constexpr int kSmallAsks = 2000;
  Rig rig("{name: a}, {name: b}");
  rig.AddNodes(nodes, MakeSize(8, 32));
  AddApplications(rig, applications + 1);
  const Size whole = MakeSize(8, 4);
  rig.SendMany(nodes, [&](int i) { return AskOf(0, i, whole); });
  rig.AddNodes(kSmallAsks, MakeSize(1, 4), "spare-");
  Expect(rig.SendMany(5 * nodes,
                      [&](int i) {
                        return AskOf(
                            i % applications, nodes + i,
                            std::make_shared<NamedResource>(
                                NamedResource{{"vcore", 2000 + i % 50},
                                              {"memory", int64_t{4} << 30}}));
                      }) == 0,
         "the backlog waits");
  rig.Advance(absl::Seconds(3));
  rig.TakeSeconds();

  const Size small = MakeSize(1, 4);
  for (int i = 0; i < kSmallAsks; ++i)
    Expect(CountPlaced(
               rig.Send({.allocations = {AskOf(applications, i, small)}})) == 1,
           "a small ask is placed");
  return {.seconds = rig.TakeSeconds(), .decisions = kSmallAsks};
}

Measurement Churn(int scale) {
  const int nodes = 1000 * scale;
  Rig rig("{name: a}, {name: b}");
  rig.AddNodes(nodes, MakeSize(16, 64));
  AddApplications(rig, 200 * scale);
  return TurnOver(rig, {nodes, 200 * scale, 16 * nodes, 20 * nodes});
}

Measurement Backfill(int scale) {
  return EndOneByOne(scale, "fifo", /*by_quota=*/false);
}
Measurement FairBackfill(int scale) {
  return EndOneByOne(scale, "fair", /*by_quota=*/false);
}
Measurement QuotaBackfill(int scale) {
  return EndOneByOne(scale, "fifo", /*by_quota=*/true);
}

Measurement Quotas(int scale) {
  const int leaves = 100 * scale;
  std::vector<std::string> children(leaves);
  for (int i = 0; i < leaves; ++i) {
    children[i] = absl::StrCat(
        "{name: q", i,
        i % 2 == 0 ? ", resources: {max: {vcore: 100}}}"
                   : ", limits: [{users: ['*'], maxresources: {vcore: 10}}]}");
  }
  Rig rig(absl::StrJoin(children, ","));
  rig.AddNodes(1000 * scale, MakeSize(32, 128));
  for (int app = 0; app < 10 * leaves; ++app) {
    rig.AddApplication(absl::StrCat("app-", app),
                       absl::StrCat("root.q", app / 10), {},
                       absl::StrCat("user", app % 100));
  }
  return TurnOver(rig, {1000 * scale, 10 * leaves, 100 * leaves, 200 * leaves});
}

namespace {

Measurement ReplaceNodes(int scale, const std::string& policy,
                         int new_gibibytes = 64) {
  const int nodes = 1000 * scale;
  Rig rig("{name: a, properties: {application.sort.policy: " + policy +
          "}}, {name: b}");
  rig.AddNodes(nodes, MakeSize(16, 64));
  AddApplications(rig, 200 * scale);
  Fill(rig, {nodes, 200 * scale, 16 * nodes, 40 * nodes});
  for (int i = 0; i < nodes; ++i) {
    Expect(CountPlaced(rig.AddNodes(1, MakeSize(16, new_gibibytes),
                                    absl::StrCat("new", i, "-"))) == 16,
           "a new node is filled");
    rig.RemoveNode(absl::StrCat("node-", i));
  }
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = nodes};
}

}  // namespace

Measurement NodeTurnover(int scale) { return ReplaceNodes(scale, "fifo"); }
Measurement FairNodeTurnover(int scale) { return ReplaceNodes(scale, "fair"); }
Measurement MixedNodeTurnover(int scale) {
  return ReplaceNodes(scale, "fair", 128);
}

}  // namespace berth::bench
