// Workloads in which much is asked for at once.

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/bench/workloads.h"

namespace berth::bench {
namespace {

constexpr int64_t kGi = int64_t{1} << 30;

Measurement PlaceAll(Rig& rig, int count,
                     absl::FunctionRef<AllocationEntry(int)> make) {
  rig.TakeSeconds();
  Expect(rig.SendMany(count, make) == count, "all are placed");
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = count};
}

Measurement TwoApplications(int scale, int tags) {
  Rig rig("{name: a}, {name: b}");
  rig.AddNodes(5000 * scale, MakeSize(32, 128));
  rig.AddApplication("app-0", "root.a");
  rig.AddApplication("app-1", "root.b");
  const Size size = MakeSize(1, 4);
  return PlaceAll(rig, 20'000 * scale, [&](int i) {
    AllocationEntry ask = AskOf(i % 2, i, size);
    if (tags == 0) return ask;
    AskDetails details;
    for (int tag = 0; tag < tags; ++tag) {
      details.tags.emplace_back(
          absl::StrFormat("kubernetes.io/label/example.com/label-%02d", tag),
          absl::StrCat("value-", i));
    }
    ask.details = std::make_shared<AskDetails>(std::move(details));
    return ask;
  });
}

}  // namespace

Measurement Burst(int scale) { return TwoApplications(scale, 0); }
Measurement Tagged(int scale) { return TwoApplications(scale, 20); }

Measurement Tenants(int scale) {
  std::vector<std::string> teams(20);
  for (int team = 0; team < 20; ++team) {
    teams[team] = absl::StrFormat(
        "{name: team%d, properties: {application.sort.policy: %s}, resources: "
        "{guaranteed: "
        "{vcore: %d}, max: {vcore: %d}}}",
        team, team % 2 == 1 ? "fair" : "fifo", 50 + 10 * team, 5000 * scale);
  }
  std::vector<std::string> parents(10);
  for (int parent = 0; parent < 10; ++parent) {
    parents[parent] = absl::StrFormat(
        "{name: org%d, limits: [{users: ['*'], maxresources: {vcore: %d}}], "
        "queues: [%s]}",
        parent, 20'000 * scale, absl::StrJoin(teams, ","));
  }
  Rig rig(absl::StrJoin(parents, ","));
  for (const int cores : {32, 64, 80, 96})
    rig.AddNodes(1250 * scale, MakeSize(cores, cores > 64 ? 512 : 256),
                 absl::StrCat("node", cores, "-"));

  std::mt19937 random(1);
  std::vector<Size> sizes;
  for (int app = 0; app < 2000 * scale; ++app) {
    rig.AddApplication(
        absl::StrCat("app-", app),
        absl::StrCat("root.org", app % 10, ".team", app / 10 % 20), {},
        absl::StrCat("user", app % 100));
    sizes.push_back(std::make_shared<NamedResource>(
        NamedResource{{"vcore", 100 * (1 + random() % 40)},
                      {"memory", kGi * (1 + random() % 16)}}));
  }
  return PlaceAll(rig, 50'000 * scale, [&](int i) {
    AllocationEntry ask = AskOf(i / 25, i, sizes[i / 25]);
    ask.traits.priority = i / 25 % 3;
    return ask;
  });
}

Measurement Packing(int scale) {
  Rig rig("{name: a}", "nodesortpolicy: {type: binpacking},");
  for (const int64_t gpus : {0, 2, 8}) {
    const NamedResource capacity{
        {"vcore", 96'000}, {"memory", 384 * kGi}, {"gpu", 1000 * gpus}};
    rig.AddNodes(500 * scale, std::make_shared<NamedResource>(capacity),
                 absl::StrCat("node", gpus, "-"));
  }
  std::mt19937 random(1);
  std::vector<Size> sizes(150);
  for (Size& size : sizes) {
    size = std::make_shared<NamedResource>(
        NamedResource{{"vcore", 1000 * (1 + random() % 20)},
                      {"memory", kGi * (1 + random() % 64)},
                      {"gpu", 250 * (random() % 6)}});
  }
  for (int app = 0; app < 80 * scale; ++app)
    rig.AddApplication(absl::StrCat("app-", app), "root.a");
  rig.TakeSeconds();
  const int asks = 8000 * scale;
  const int64_t placed = rig.SendMany(asks, [&](int i) {
    return AskOf(i / 100, i, sizes[random() % sizes.size()]);
  });
  Expect(placed > asks / 2 && placed < asks, "most are placed, and not all");
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = placed};
}

Measurement Shapes(int scale) {
  Rig rig("{name: a}");
  rig.AddNodes(5000 * scale, MakeSize(32, 128));
  for (int app = 0; app < 100 * scale; ++app)
    rig.AddApplication(absl::StrCat("app-", app), "root.a");
  return PlaceAll(rig, 20'000 * scale, [&](int i) {
    const int shape = i % (10'000 * scale);
    return AskOf(i / 200, i,
                 std::make_shared<NamedResource>(
                     NamedResource{{"vcore", 100 + shape * 37 % 4000},
                                   {"memory", kGi + (int64_t{shape} << 16)}}));
  });
}

Measurement Siblings(int scale) {
  const int queues = 10'000 * scale;
  std::vector<std::string> children(queues);
  for (int i = 0; i < queues; ++i)
    children[i] = absl::StrCat("{name: q", i, "}");
  Rig rig(absl::StrJoin(children, ","));
  rig.AddNodes(5000 * scale, MakeSize(32, 128));
  for (int i = 0; i < queues; ++i)
    rig.AddApplication(absl::StrCat("app-", i), absl::StrCat("root.q", i));
  const Size size = MakeSize(1, 4);
  rig.HoldBack();
  return PlaceAll(rig, 5 * queues,
                  [&](int i) { return AskOf(i % queues, i, size); });
}

Measurement OneApplication(int scale) {
  Rig rig("{name: a}");
  rig.AddNodes(5000 * scale, MakeSize(32, 128));
  rig.AddApplication("app-0", "root.a");
  const Size size = MakeSize(1, 4);
  rig.HoldBack();
  return PlaceAll(rig, 100'000 * scale,
                  [&](int i) { return AskOf(0, i, size); });
}

Measurement Replay(int scale) {
  const int nodes = 5000 * scale;
  const int applications = 1500 * scale;
  Rig rig("{name: a}, {name: b}");
  rig.AddNodes(nodes, MakeSize(32, 128));
  for (int app = 0; app < applications; ++app)
    rig.AddApplication(absl::StrCat("app-", app),
                       app % 2 == 0 ? "root.a" : "root.b");
  const Size size = MakeSize(1, 4);
  return PlaceAll(rig, 150'000 * scale, [&](int i) {
    AllocationEntry replay = AskOf(i % applications, i, size);
    replay.key = absl::StrFormat("%036x", i);
    replay.node = absl::StrCat("node-", i % nodes);
    return replay;
  });
}

}  // namespace berth::bench
