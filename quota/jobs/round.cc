#include "quota/jobs/round.h"

#include <algorithm>
#include <functional>
#include <map>

namespace berth {

// Room only shrinks during a round, and so starving jobs only lack more. A job
// that has been passed over therefore needs no second look.
bool AdmitInTurns(JobBook& book, FitCheck& check,

                  absl::Time now, absl::Duration charge_for) {
  // By the tenant's place, and then by the rank of the first job.
  std::map<int64_t, std::map<JobRank, JobKind*>> lines;
  for (JobKind* kind :
       book.kinds().Wake(std::bind_front(&FitCheck::Keeps, &check))) {
    const JobRecord& job = kind->first();
    lines[book.tenants().at(job.spec.tenant).place][RankOf(job)] = kind;
  }
  const int64_t first_turn = book.last_turn();
  for (auto next = lines.upper_bound(book.last_place()); !lines.empty();) {
    if (next == lines.end()) next = lines.begin();
    std::map<JobRank, JobKind*>& line = next->second;
    if (line.empty()) {
      next = lines.erase(next);
      continue;
    }
    JobKind& kind = *line.extract(line.begin()).mapped();
    if (const auto blocker = check.FindBlocker(kind.first())) {
      book.kinds().Park(kind, blocker->first, blocker->second);
      continue;
    }
    if (kind.jobs.size() > 1) line[std::next(kind.jobs.begin())->first] = &kind;
    JobRecord job = kind.first();
    job.state = JobState::kAdmitted;
    job.turn = book.last_turn() + 1;
    job.admitted = now;
    job.charged_until = now + charge_for;
    book.SetJob(job.id, job);
    check.Admitted(job);
    ++next;
  }
  return book.last_turn() != first_turn;
}

}  // namespace berth
