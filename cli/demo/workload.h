#ifndef BERTH_CLI_DEMO_WORKLOAD_H_
#define BERTH_CLI_DEMO_WORKLOAD_H_

#include <string>
#include <vector>

namespace berth::demo {

inline constexpr char kRm[] = "demo";

// Every task takes the same cores and at most its share of a node's memory. So
// the cluster fills without fragments, and is full at a known count of tasks.
inline constexpr int kNodes = 50;
inline constexpr int kNodeCores = 32;
inline constexpr int kNodeGib = 128;
inline constexpr int kTaskCores = 2;
inline constexpr int kTaskSlots = kNodes * kNodeCores / kTaskCores;

struct Team {
  const char* name;
  int guaranteed_cores;
};

inline constexpr Team kTeams[] = {
    {"research", 800}, {"product", 480}, {"analytics", 320}};

struct Job {
  std::string id;
  std::string team;
  int tasks = 0;
  int task_gib = 0;
};

std::string QueueOf(const std::string& team);

// A queue for each team, with its guarantee.
std::string QueuesYaml();

// Over twice what the cluster holds, and the same on every run.
std::vector<Job> GenerateJobs();

}  // namespace berth::demo

#endif  // BERTH_CLI_DEMO_WORKLOAD_H_
