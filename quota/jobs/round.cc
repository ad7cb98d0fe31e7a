#include "quota/jobs/round.h"

#include <algorithm>
#include <functional>
#include <map>

namespace berth {

// Room only shrinks during a round, and so starving jobs only lack more. A job
// that has been passed over therefore needs no second look.
bool AdmitInTurns(JobBook& book, FitCheck& check,
                  const std::vector<const JobRecord*>& candidates,
                  absl::Time now, absl::Duration charge_for) {
  // By the tenant's place, each with its best job last.
  std::map<int64_t, std::vector<const JobRecord*>> lines;
  for (const JobRecord* job : candidates)
    lines[book.tenants().at(job->spec.tenant).place].push_back(job);
  for (auto& [place, line] : lines) {
    std::ranges::sort(line, std::greater(),
                      [](const JobRecord* job) { return RankOf(*job); });
  }

  const int64_t first_turn = book.last_turn();
  for (auto next = lines.upper_bound(book.last_place()); !lines.empty();) {
    if (next == lines.end()) next = lines.begin();
    std::vector<const JobRecord*>& line = next->second;
    while (!line.empty() && !check.Obstacles(*line.back()).empty())
      line.pop_back();
    if (line.empty()) {
      next = lines.erase(next);
      continue;
    }
    JobRecord job = *line.back();
    line.pop_back();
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
