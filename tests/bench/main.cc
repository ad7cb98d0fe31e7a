// Runs each workload at two sizes. `growth` is the time per decision at ten
// times the size, over that at the first.

#include "benchmark/benchmark.h"
#include "tests/bench/workloads.h"

namespace berth::bench {
namespace {

double MicrosecondsPerDecision(const Measurement& measured) {
  return 1e6 * measured.seconds / static_cast<double>(measured.decisions);
}

void AtTwoSizes(benchmark::State& state, Measurement (*workload)(int)) {
  while (state.KeepRunning()) {
    const Measurement small = workload(1);
    const Measurement large = workload(10);
    state.SetIterationTime(small.seconds);
    state.counters["us_each"] = MicrosecondsPerDecision(small);
    state.counters["us_each_at_10x"] = MicrosecondsPerDecision(large);
    state.counters["growth"] =
        MicrosecondsPerDecision(large) / MicrosecondsPerDecision(small);
  }
}

}  // namespace
}  // namespace berth::bench

int main(int argc, char** argv) {
  namespace bench = berth::bench;
  for (const auto& [name, workload] :
       {std::pair("burst", &bench::Burst),
        std::pair("tagged", &bench::Tagged),
        std::pair("tenants", &bench::Tenants),
        std::pair("packing", &bench::Packing),
        std::pair("gpu_asks", &bench::GpuAsks),
        std::pair("shapes", &bench::Shapes),
        std::pair("siblings", &bench::Siblings),
        std::pair("one_application", &bench::OneApplication),
        std::pair("replay", &bench::Replay),
        std::pair("backlog", &bench::PastBacklog),
        std::pair("churn", &bench::Churn),
        std::pair("quotas", &bench::Quotas),
        std::pair("backfill", &bench::Backfill),
        std::pair("fair_backfill", &bench::FairBackfill),
        std::pair("quota_backfill", &bench::QuotaBackfill),
        std::pair("node_turnover", &bench::NodeTurnover),
        std::pair("fair_node_turnover", &bench::FairNodeTurnover),
        std::pair("mixed_node_turnover", &bench::MixedNodeTurnover),
        std::pair("reclaim", &bench::Reclaim),
        std::pair("full_pool", &bench::FullPool),
        std::pair("many_types", &bench::GpusAmongManyTypes),
        std::pair("rare_type", &bench::RareType),
        std::pair("no_victims", &bench::SizesWithoutVictims),
        std::pair("reclaim_sizes", &bench::ReclaimSizes),
        std::pair("explain", &bench::ExplainSizes),
        std::pair("gangs", &bench::GangsBehindUnfit),
        std::pair("blocks", &bench::GangsInBlocks),
        std::pair("blocks_reclaim", &bench::GangsReclaimBlocks)}) {
    benchmark::RegisterBenchmark(name, bench::AtTwoSizes, workload)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
