#ifndef BERTH_SIMULATOR_REPORTS_COMPARISON_H_
#define BERTH_SIMULATOR_REPORTS_COMPARISON_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "simulator/reports/tables.h"
#include "simulator/summary.h"

namespace berth {

// A short name for each run, which says what sets it apart: its nodes, its
// queue file, or both.
std::vector<std::string> RunLabels(absl::Span<const Summary> summaries);

// Sentences that say whether the runs completed the same jobs, and what follows
// if they did not.
std::vector<std::string> Verdict(absl::Span<const Summary> summaries);
bool CompletedTheSameJobs(absl::Span<const Summary> summaries);

// First a row for each run, then all figures with a column for each, and then
// their reasons, if any.
std::vector<ReportTable> ComparisonOf(absl::Span<const Summary> summaries);

}  // namespace berth

#endif  // BERTH_SIMULATOR_REPORTS_COMPARISON_H_
