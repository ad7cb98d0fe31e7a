// Times all that `berth simulate` does, from the file to the report, on
// generated traces of 100,000 and 1,000,000 jobs.
//
//   simulate_bench [LOAD]

#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "simulator/reports/reports.h"
#include "simulator/simulate.h"

namespace berth {
namespace {

constexpr char kNodes[] = "64:nvidia.com/gpu=8";

// Training jobs of an hour on average, in four queues, that ask for `load`
// times the 512 GPUs. One in twenty is a gang.
void WriteTrace(const std::string& path, int jobs, double load) {
  constexpr int kGpus[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                           1, 1, 2, 2, 4, 4, 8, 8, 8, 20};
  constexpr double kMeanGpus = 3.4;
  constexpr double kMeanSeconds = 3600;
  std::mt19937_64 random(1);
  std::exponential_distribution<double> exponential;
  std::ofstream out(path);
  out << "job_id,submission_time,duration,num_gpu,queue\n";
  double now = 0;
  for (int job = 0; job < jobs; ++job) {
    now += exponential(random) * kMeanSeconds * kMeanGpus / (load * 512);
    const double duration = exponential(random) * kMeanSeconds;
    const uint64_t kind = random();
    out << absl::StrFormat("%036d,%.0f,%.0f,%d,team%d\n", job, now, duration,
                           kGpus[kind % std::size(kGpus)],
                           kind / std::size(kGpus) % 4);
  }
}

absl::StatusOr<Summary> Run(const std::string& path) {
  Notes notes;
  const auto scenario = LoadScenario({.nodes = kNodes, .jobs = {path}}, notes);
  if (!scenario.ok()) return scenario.status();
  const Policy& policy = scenario->policies.front();
  const auto log = Simulate(*scenario, policy, notes);
  if (!log.ok()) return log.status();
  return Summarize(*scenario, policy, *log);
}

int Main(double load) {
  const std::string path = std::filesystem::temp_directory_path() /
                           absl::StrCat("berth-bench-", getpid(), ".csv");
  absl::Duration first;
  absl::PrintF("%9s %9s %6s %9s %12s\n", "JOBS", "SECONDS", "RATIO", "PEAK MiB",
               "MEAN WAIT");
  for (const int jobs : {100'000, 1'000'000}) {
    WriteTrace(path, jobs, load);
    const absl::Time start = absl::Now();
    const absl::StatusOr<Summary> summary = Run(path);
    const absl::Duration time = absl::Now() - start;
    std::filesystem::remove(path);
    if (!summary.ok() || summary->all.completed != jobs) {
      absl::FPrintF(
          stderr, "%s\n",
          summary.ok() ? TextReport({*summary}) : summary.status().ToString());
      return 1;
    }
    if (first == absl::ZeroDuration()) first = time;
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    absl::PrintF("%9d %9.2f %6.1f %9d %11.0fs\n", jobs,
                 absl::ToDoubleSeconds(time), absl::FDivDuration(time, first),
                 usage.ru_maxrss / 1024,
                 absl::ToDoubleSeconds(summary->all.waits.mean));
    std::fflush(stdout);
  }
  return 0;
}

}  // namespace

}  // namespace berth

int main(int argc, char** argv) {
  double load = 0.8;
  if (argc > 2 ||
      (argc == 2 && !(absl::SimpleAtod(argv[1], &load) && load > 0))) {
    absl::FPrintF(stderr,
                  "usage: simulate_bench [LOAD], where 1 fills the cluster\n");
    return 2;
  }
  return berth::Main(load);
}
