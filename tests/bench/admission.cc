// What it costs to update a quota and admit an unrelated job, while many wait
// under that quota.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/check.h"
#include "quota/jobs/round.h"

namespace berth {
namespace {

constexpr int kChanges = 2000;

// Each job has a request of its own, and all are starving.
double MicrosecondsPerChange(int jobs) {
  JobBook book({});
  const ClusterRoom room;
  const auto admit = [&] {
    FitCheck check(book, room, absl::InfiniteFuture());
    const bool any =
        AdmitInTurns(book, check, absl::UnixEpoch(), absl::Minutes(1));
    book.Commit();
    return any;
  };
  const auto add = [&](const std::string& id, const std::string& name_space,
                       int64_t cpu) {
    book.SetJob(id, JobRecord{.id = id,
                              .spec = {.name_space = name_space,
                                       .tenant = name_space,
                                       .request = {{"cpu", cpu}}},
                              .arrival = book.last_arrival() + 1});
  };
  const auto set_used = [&](int64_t cpu) {
    book.SetQuota(
        {"full", "q"},
        QuotaRecord{"full", "q", {{"cpu", 1'000'000}}, {{"cpu", cpu}}});
  };
  set_used(1'000'000);
  for (int i = 0; i < jobs; ++i)
    add(absl::StrCat("waits-", i), "full", 4000 + i);
  BERTH_CHECK(!admit());
  const absl::Time start = absl::Now();
  for (int i = 0; i < kChanges; ++i) {
    set_used(999'000 + i % 1000);
    add(absl::StrCat("runs-", i), "free", 1000);
    BERTH_CHECK(admit());
  }
  return absl::ToDoubleMicroseconds(absl::Now() - start) / kChanges;
}

}  // namespace

}  // namespace berth

int main() {
  const double small = berth::MicrosecondsPerChange(2000);
  const double large = berth::MicrosecondsPerChange(20'000);
  absl::PrintF("%.1f us behind 2,000 jobs, %.1f behind 20,000: growth %.1f\n",
               small, large, large / small);
}
