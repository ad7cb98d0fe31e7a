// Times all that `berth simulate` does, from the file to the report, on
// generated traces of two lengths.
//
//   simulate_bench [WORKLOAD]

#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "simulator/reports/reports.h"
#include "simulator/simulate.h"

namespace berth {
namespace {

class Dice {
 public:
  int64_t Below(int64_t end) { return static_cast<int64_t>(random_() % end); }
  double Around(double mean) {
    return mean * std::exponential_distribution<double>()(random_);
  }

 private:
  std::mt19937_64 random_{1};
};

// Jobs of an hour on average, in four queues, that ask for 80% of 512 GPUs. One
// in twenty is a gang.
void WriteTraining(int jobs, std::ostream& out) {
  constexpr int kGpus[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                           1, 1, 2, 2, 4, 4, 8, 8, 8, 20};
  constexpr double kMeanGpus = 3.4;
  Dice dice;
  out << "job_id,submission_time,duration,num_gpu,queue\n";
  double now = 0;
  for (int job = 0; job < jobs; ++job) {
    now += dice.Around(3600 * kMeanGpus / (0.8 * 512));
    const double duration = dice.Around(3600);
    const int gpus = kGpus[dice.Below(std::ssize(kGpus))];
    out << absl::StrFormat("%036d,%.0f,%.0f,%d,team%d\n", job, now, duration,
                           gpus, dice.Below(4));
  }
}

// Three times what 50 nodes can run, most of it in one of three queues.
template <int64_t kSizes>
void WriteOverload(int jobs, std::ostream& out) {
  constexpr int kQueues[] = {0, 0, 0, 0, 0, 1, 1, 2};
  Dice dice;
  out << "name,submit,duration,queue,priority,vcore,memory\n";
  for (int job = 0; job < jobs; ++job) {
    const int64_t size = dice.Below(kSizes);
    const int64_t duration = 600 + dice.Below(6000);
    const int queue = kQueues[dice.Below(std::ssize(kQueues))];
    out << absl::StrFormat(
        "j%d,%d,%d,q%d,%d,%dm,%dMi\n", job, job * 24 / 5, duration, queue,
        dice.Below(3), 500 + size * 7919 % 11500, 1024 + size * 104729 % 48128);
  }
}

// Gangs with estimates, whose sizes are mostly powers of two, that ask for
// `kLoad` percent of `kCores`. On larger nodes, their last member is smaller.
template <int kCores, int kLoad>
void WriteGangs(int jobs, std::ostream& out) {
  constexpr int kSizes[] = {1, 1, 1, 1,  2,  2,  4,  4,
                            5, 8, 8, 12, 16, 32, 40, 70};
  constexpr double kMeanSize = 13;
  Dice dice;
  double now = 0;
  for (int job = 0; job < jobs; ++job) {
    now += dice.Around(3600 * kMeanSize * 100 / (kLoad * kCores));
    const double duration = 1 + dice.Around(3600);
    const int size = kSizes[dice.Below(std::ssize(kSizes))];
    out << absl::StrFormat(
        "%d %.0f 0 %.0f %d -1 -1 -1 %.0f -1 1 1 1 -1 -1 -1 -1 -1\n", job + 1,
        now, duration, size, duration * (1 + dice.Around(1)));
  }
}

constexpr char kOpenQueues[] = "";
constexpr char kGuarantees[] = R"(
partitions:
  - queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: q0, resources: &third {guaranteed: {vcore: 500, memory: 2000Gi}}}
          - {name: q1, resources: *third}
          - {name: q2, resources: *third}
)";

struct BenchLoad {
  const char* name;
  // And then ten times as many.
  int jobs;
  const char* nodes;
  const char* queues;
  void (*write)(int jobs, std::ostream& out);
};

// The peak of memory is the process's, so the largest comes last.
constexpr BenchLoad kLoads[] = {
    {"gangs", 3000, "100:vcore=1", kOpenQueues, WriteGangs<100, 70>},
    {"mixed_gangs", 2000, "50:vcore=32", kOpenQueues, WriteGangs<1600, 300>},
    {"guarantees", 2000, "50:vcore=32,memory=128Gi", kGuarantees,
     WriteOverload<20>},
    {"distinct_sizes", 2000, "50:vcore=32,memory=128Gi", kGuarantees,
     WriteOverload<1'000'000>},
    {"training", 100'000, "64:nvidia.com/gpu=8", kOpenQueues, WriteTraining},
};

absl::StatusOr<Summary> Run(const SimulationInput& input) {
  Notes notes;
  const auto scenarios = LoadScenarios(input, notes);
  if (!scenarios.ok()) return scenarios.status();
  const Scenario& scenario = scenarios->front();
  const auto log = Simulate(scenario, scenario.policies.front(), notes);
  if (!log.ok()) return log.status();
  return Summarize(scenario, scenario.policies.front(), *log);
}

// Nothing if not all jobs completed.
std::optional<double> SecondsFor(const BenchLoad& load, int jobs) {
  const std::string path = std::filesystem::temp_directory_path() /
                           absl::StrCat("berth-bench-", getpid());
  const SimulationInput input{.clusters = {load.nodes},
                              .jobs = {path + ".txt"},
                              .queues = {path + ".yaml"}};
  std::ofstream(input.queues.front()) << load.queues;
  std::ofstream trace(input.jobs.front());
  load.write(jobs, trace);
  trace.close();
  const absl::Time start = absl::Now();
  const absl::StatusOr<Summary> summary = Run(input);
  const double seconds = absl::ToDoubleSeconds(absl::Now() - start);
  std::filesystem::remove(input.jobs.front());
  std::filesystem::remove(input.queues.front());
  if (summary.ok() && summary->all.completed == jobs) return seconds;
  absl::FPrintF(
      stderr, "%s\n",
      summary.ok() ? TextReport({*summary}) : summary.status().ToString());
  return std::nullopt;
}

int Main(absl::string_view only) {
  absl::PrintF("%-15s %7s %8s %12s %7s %9s\n", "WORKLOAD", "JOBS", "SECONDS",
               "AT TEN TIMES", "GROWTH", "PEAK MiB");
  int status = 2;
  for (const BenchLoad& load : kLoads) {
    if (!only.empty() && only != load.name) continue;
    const std::optional<double> small = SecondsFor(load, load.jobs);
    const std::optional<double> large = SecondsFor(load, 10 * load.jobs);
    if (!small.has_value() || !large.has_value()) return 1;
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    absl::PrintF("%-15s %7d %8.2f %12.2f %7.1f %9d\n", load.name, load.jobs,
                 *small, *large, *large / *small, usage.ru_maxrss / 1024);
    std::fflush(stdout);
    status = 0;
  }
  if (status != 0) absl::FPrintF(stderr, "no workload is called %s\n", only);
  return status;
}

}  // namespace
}  // namespace berth

int main(int argc, char** argv) { return berth::Main(argc > 1 ? argv[1] : ""); }
