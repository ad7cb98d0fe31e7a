// departures_bench [NODES PODS...]
//
// The share of GPUs that each node policy keeps allocated while pods come and
// go. They are drawn from an openb pod list, arrive at random and run for
// random times. One that finds no room at once is lost.

#include <algorithm>
#include <iostream>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "simulator/scenario.h"
#include "tests/bench/gpus.h"

namespace berth::bench {
namespace {

constexpr double kOfferedLoad = 0.95;
// In mean lifetimes.
constexpr double kWarmUp = 5;
constexpr double kEnd = 25;
constexpr absl::Duration kLifetime = absl::Hours(1);

double GpusOf(const NamedResource& size) {
  const auto gpus = size.find(kGpu);
  return gpus == size.end() ? 0 : static_cast<double>(gpus->second);
}

// Without pods of its own, it has those of gpus.h.
void RunWithDepartures(const Scenario& scenario, const std::string& policy) {
  Rig rig("{name: default}",
          policy.empty()
              ? ""
              : absl::StrCat("nodesortpolicy: {type: ", policy, "},"));
  double total =
      scenario.nodes.empty() ? static_cast<double>(AddGpuNodes(rig, 1)) : 0;
  for (const SimulatedNode& node : scenario.nodes) {
    rig.AddNodes(1, std::make_shared<NamedResource>(node.capacity), node.name,
                 node.attributes);
    total += GpusOf(node.capacity);
  }
  rig.AddApplication("app-0", "root.default");

  std::mt19937 random(1);
  std::vector<JobShape> pods;
  for (const Job& job : scenario.trace.jobs) pods.push_back(*job.shape);
  while (scenario.trace.jobs.empty() && pods.size() < 10'000)
    pods.push_back({.part = RandomPod(random)});
  double mean = 0;
  for (const JobShape& pod : pods)
    mean += GpusOf(*pod.part) / static_cast<double>(pods.size());

  std::exponential_distribution<> exponential;
  std::multimap<double, ReleaseEntry> ends;
  // Both are GPUs × time, after the warm-up.
  double offered = 0;
  double allocated = 0;
  double now = 0;
  for (int key = 0; now < kEnd; ++key) {
    const double pause = exponential(random) * mean / (kOfferedLoad * total);
    now += pause;
    rig.Advance(pause * kLifetime);
    while (!ends.empty() && ends.begin()->first <= now)
      rig.Send({.releases = {ends.extract(ends.begin()).mapped()}});

    const JobShape& pod = pods[random() % pods.size()];
    AllocationEntry ask = AskOf(0, key, pod.part);
    if (!pod.node_selector.empty())
      ask.details = std::make_shared<AskDetails>(
          AskDetails{.tags = {{kNodeSelectorTag, pod.node_selector}}});
    const double end = now + exponential(random);
    const double work = GpusOf(*pod.part) * (std::clamp(end, kWarmUp, kEnd) -
                                             std::clamp(now, kWarmUp, kEnd));
    const bool placed = CountPlaced(rig.Send({.allocations = {ask}})) > 0;
    offered += work;
    allocated += placed ? work : 0;
    const ReleaseEntry release{.application = ask.application, .key = ask.key};
    if (placed) {
      ends.emplace(end, release);
    } else {
      rig.Send({.releases = {release}});
    }
  }
  rig.CheckBooks();
  const double all = total * (kEnd - kWarmUp);
  std::cout << absl::StrFormat("  %-10s  offered %.1f%%  allocated %.1f%%\n",
                               policy.empty() ? "default" : policy,
                               100 * offered / all, 100 * allocated / all);
}

}  // namespace

}  // namespace berth::bench

int main(int argc, char** argv) {
  const auto run = [](const std::string& title,
                      const berth::Scenario& scenario) {
    std::cout << title << '\n';
    for (const char* policy : {"", "fair", "binpacking"})
      berth::bench::RunWithDepartures(scenario, policy);
  };
  if (argc < 3) run("invented pods; for others, give NODES PODS...", {});
  for (int i = 2; i < argc; ++i) {
    berth::Notes notes;
    const auto scenario =
        berth::LoadScenario({.nodes = argv[1], .jobs = {argv[i]}}, notes);
    if (!scenario.ok()) {
      std::cerr << scenario.status().message() << '\n';
      return 1;
    }
    run(argv[i], *scenario);
  }
  return 0;
}
