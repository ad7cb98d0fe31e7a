#ifndef BERTH_SIMULATOR_REPORTS_TABLES_H_
#define BERTH_SIMULATOR_REPORTS_TABLES_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "simulator/summary.h"

// The tables that the text report and the page have in common.
namespace berth {

struct ReportTable {
  std::string title;
  // For each column, `l` for text or `r` for figures.
  std::string alignment;
  // The first has the headings. The cells are printable.
  std::vector<std::vector<std::string>> rows;
};

// A short name for each run: its file's name, or the path if names repeat.
std::vector<std::string> PolicyLabels(absl::Span<const Summary> summaries);

// The figures of all jobs, as rows of a name and a value.
std::vector<std::vector<std::string>> Headlines(const Summary& summary);

// Those of one run that have any rows. Only the commonest reasons are listed.
std::vector<ReportTable> TablesOf(const Summary& summary);

// One table with a column for each run, and then their reasons, if any.
std::vector<ReportTable> ComparisonOf(absl::Span<const Summary> summaries);

}  // namespace berth

#endif  // BERTH_SIMULATOR_REPORTS_TABLES_H_
