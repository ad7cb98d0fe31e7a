#include "cli/demo/workload.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace berth::demo {
namespace {

constexpr int kSeed = 1;
constexpr int kJobsPerTeam = 12;
constexpr int kFewestTasks = 20;
constexpr int kMostTasks = 90;
constexpr int kMostTaskGib = kNodeGib * kTaskCores / kNodeCores;

}  // namespace

std::string QueueOf(const std::string& team) { return "root." + team; }

std::string QueuesYaml() {
  std::string text = R"(partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
)";
  for (const Team& team : kTeams) {
    absl::StrAppendFormat(&text,
                          "          - name: %s\n"
                          "            resources: {guaranteed: {vcore: %d}}\n",
                          team.name, team.guaranteed_cores);
  }
  return text;
}

std::vector<Job> GenerateJobs() {
  // The engine's numbers are standardized; those of the distributions are not.
  std::mt19937 random(kSeed);
  const auto between = [&random](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };
  std::vector<Job> jobs;
  for (int number = 1; number <= kJobsPerTeam; ++number) {
    for (const Team& team : kTeams) {
      jobs.push_back({.id = absl::StrCat(team.name, "-", number),
                      .team = team.name,
                      .tasks = between(kFewestTasks, kMostTasks),
                      .task_gib = between(1, kMostTaskGib)});
    }
  }
  return jobs;
}

}  // namespace berth::demo
