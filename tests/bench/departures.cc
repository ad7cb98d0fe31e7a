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
#include "simulator/traces/node_list.h"
#include "simulator/traces/openb.h"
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

void ExpectLoaded(const absl::Status& status) {
  Expect(status.ok(),
         absl::StrCat("the files load: ", status.message()).c_str());
}

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  ExpectLoaded(result.status());
  return *std::move(result);
}

// Most of the published lists have no times.
std::vector<JobShape> LoadPods(const std::string& path) {
  const TextFile file = OrExit(ReadTextFile(path));
  Notes notes;
  Table table = OrExit(Table::Open(
      file,
      {{.title = "an openb pod list",
        .required = {"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"},
        .optional = {"gpu_spec"}}},
      notes));
  std::vector<JobShape> pods;
  const absl::Status read = table.ForEachRow(
      [&](Row& row) {
        pods.push_back(LooseTasks(openb::ReadPodSize(row)));
        pods.back().node_selector = openb::ReadSelector(row);
      },
      notes);
  ExpectLoaded(read);
  return pods;
}

// Without `nodes`, it has those of gpus.h.
void RunWithDepartures(const std::vector<SimulatedNode>& nodes,
                       const std::vector<JobShape>& pods,
                       const std::string& policy) {
  Rig rig("{name: default}",
          policy.empty()
              ? ""
              : absl::StrCat("nodesortpolicy: {type: ", policy, "},"));
  double total = nodes.empty() ? static_cast<double>(AddGpuNodes(rig, 1)) : 0;
  for (const SimulatedNode& node : nodes) {
    rig.AddNodes(1, std::make_shared<NamedResource>(node.capacity), node.name,
                 node.attributes);
    total += GpusOf(node.capacity);
  }
  rig.AddApplication("app-0", "root.default");

  std::mt19937 random(1);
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

void Compare(const std::string& title, const std::vector<SimulatedNode>& nodes,
             const std::vector<JobShape>& pods) {
  std::cout << title << '\n';
  for (const char* policy : {"", "fair", "binpacking"})
    RunWithDepartures(nodes, pods, policy);
}

void CompareAll(const std::vector<std::string>& paths) {
  Notes notes;
  for (size_t i = 1; i < paths.size(); ++i)
    Compare(paths[i], OrExit(LoadNodes(paths[0], openb::kUnitsPerGpu, notes)),
            LoadPods(paths[i]));
  if (paths.size() > 1) return;
  std::mt19937 random(1);
  std::vector<JobShape> pods(10'000);
  for (JobShape& pod : pods) pod.part = RandomPod(random);
  Compare("invented pods; for others, give NODES PODS...", {}, pods);
}

}  // namespace
}  // namespace berth::bench

int main(int argc, char** argv) {
  berth::bench::CompareAll({argv + 1, argv + argc});
  return 0;
}
