#ifndef BERTH_QUOTA_JOBS_ROUND_H_
#define BERTH_QUOTA_JOBS_ROUND_H_

#include <vector>

#include "absl/time/time.h"
#include "quota/jobs/fit.h"
#include "quota/jobs/job_book.h"

namespace berth {

// Admits the queued jobs that can be. Tenants take turns, a
// job each, until nothing fits. Returns whether it admitted any.
bool AdmitInTurns(JobBook& book, FitCheck& check,

                  absl::Time now, absl::Duration charge_for);

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_ROUND_H_
