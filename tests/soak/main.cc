// Runs seed after seed of the simulation, each in a process of its own, so that
// a crash or a hang costs only that seed.

#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/check.h"
#include "tests/soak/world.h"

namespace berth::soak {
namespace {

constexpr char kUsage[] =
    R"(usage: soak [--seed S]... [--events N] [--reach-all] [--trace] [--abort-at N]

  --seed S      Runs this seed; by default 1
  --events N    Goes on from the last seed until there have been N events
  --reach-all   Fails unless every counter is above 0
  --trace       Prints each event and message
  --abort-at N  Aborts each seed after N events, for a debugger
)";

// A seed takes a fraction of a second.
constexpr rlim_t kMostCpuSeconds = 60;
constexpr int64_t kEventsPerProgressLine = 5'000'000;

struct Arguments {
  RunOptions options;
  std::vector<uint64_t> seeds;
  int64_t events = 0;
  bool reach_all = false;
};

std::optional<Arguments> ReadArguments(const std::vector<std::string>& words) {
  Arguments arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& flag = words[i];
    const auto read = [&](const char* name, auto& number) {
      return flag == name && i + 1 < words.size() &&
             absl::SimpleAtoi(words[++i], &number);
    };
    if (flag == "--trace") {
      arguments.options.trace = true;
    } else if (flag == "--reach-all") {
      arguments.reach_all = true;
    } else if (uint64_t seed = 0; read("--seed", seed)) {
      arguments.seeds.push_back(seed);
    } else if (!read("--events", arguments.events) &&
               !read("--abort-at", arguments.options.abort_at)) {
      return std::nullopt;
    }
  }
  if (arguments.seeds.empty()) arguments.seeds = {1};
  return arguments;
}

// Returns how the seed failed, or "". `tally` must be in shared memory.
std::string RunSeed(const RunOptions& options, Tally& tally) {
  tally = {};
  std::fflush(stdout);
  const pid_t child = fork();
  BERTH_CHECK(child >= 0);
  if (child == 0) {
    const rlimit limit{kMostCpuSeconds, kMostCpuSeconds + 1};
    setrlimit(RLIMIT_CPU, &limit);
    Simulate(options, tally);
    std::exit(0);
  }
  int status = 0;
  BERTH_CHECK(waitpid(child, &status, 0) == child);
  if (WIFSIGNALED(status))
    return absl::StrCat("died (", strsignal(WTERMSIG(status)), ")");
  if (WEXITSTATUS(status) == kCheckFailed) return "failed a check";
  return status == 0 ? "" : absl::StrCat("exited with ", WEXITSTATUS(status));
}

double CpuSecondsOfSeeds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return absl::ToDoubleSeconds(absl::DurationFromTimeval(usage.ru_utime) +
                               absl::DurationFromTimeval(usage.ru_stime));
}

int Soak(const char* program, const Arguments& arguments) {
  void* shared = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  BERTH_CHECK(shared != MAP_FAILED);
  Tally& tally = *new (shared) Tally;
  Tally total;
  std::vector<uint64_t> failed;
  RunOptions options = arguments.options;
  size_t runs = 0;
  while (runs < arguments.seeds.size() || total.events < arguments.events) {
    options.seed = runs < arguments.seeds.size() ? arguments.seeds[runs]
                                                 : options.seed + 1;
    ++runs;
    if (const std::string failure = RunSeed(options, tally); !failure.empty()) {
      failed.push_back(options.seed);
      absl::PrintF(
          "seed %d %s after %d events; repeat it with: %s --seed %d --trace\n",
          options.seed, failure, tally.events, program, options.seed);
      if (tally.events == 0) break;
    }
    total.events += tally.events;
    total.Mix(tally.digest);
    for (size_t i = 0; i < total.counts.size(); ++i)
      total.counts[i] += tally.counts[i];
    if (total.events % kEventsPerProgressLine < tally.events &&
        total.events > tally.events)
      absl::FPrintF(stderr, "%d events, up to seed %d\n", total.events,
                    options.seed);
  }

  bool reached = true;
  for (size_t i = 0; i < total.counts.size(); ++i) {
    const bool missed = arguments.reach_all && total.counts[i] == 0;
    absl::PrintF("%12d  %s%s\n", total.counts[i], kCounterNames[i],
                 missed ? "  <- NEVER REACHED" : "");
    reached &= !missed;
  }
  const double seconds = CpuSecondsOfSeeds();
  absl::PrintF(
      "%d events of %d seeds up to %d, in %.1f s of CPU: %.0f a second\n",
      total.events, runs, options.seed, seconds,
      static_cast<double>(total.events) / seconds);
  absl::PrintF("digest: %016x\nfailed seeds: %s\n", total.digest,
               failed.empty() ? "none" : absl::StrJoin(failed, " "));
  return failed.empty() && reached ? 0 : 1;
}

}  // namespace
}  // namespace berth::soak

int main(int argc, char** argv) {
  const auto arguments = berth::soak::ReadArguments({argv + 1, argv + argc});
  if (!arguments.has_value()) {
    std::fputs(berth::soak::kUsage, stderr);
    return 2;
  }
  spdlog::set_level(arguments->options.trace ? spdlog::level::info
                                             : spdlog::level::off);
  return berth::soak::Soak(argv[0], *arguments);
}
