#ifndef BERTH_SIMULATOR_REPORTS_TABLES_H_
#define BERTH_SIMULATOR_REPORTS_TABLES_H_

#include <string>
#include <vector>

#include "simulator/summary.h"

// The tables that the text report and the page have in common.
namespace berth {

struct ReportTable {
  std::string title;
  // For each column, `l` for text or `r` for figures.
  std::string alignment;
  // The first has the headings. The cells are printable.
  std::vector<std::vector<std::string>> rows;
  // Whether the first column only names the group that a row begins.
  bool grouped = false;
};

// Cells.
std::string QueueLabel(const std::string& path);
std::string LostWork(const std::string& type, const TypeUsage& usage,
                     int64_t units_per_gpu);
std::string Slowdown(const Figures& figures);
bool LosesWork(const Figures& figures);

// The figures of all jobs, as rows of a name and a value.
std::vector<std::vector<std::string>> Headlines(const Summary& summary);

// Those of one run that have any rows. Only the commonest reasons are listed.
std::vector<ReportTable> TablesOf(const Summary& summary);

// Two of those.
ReportTable SpanTable(const Summary& summary);
ReportTable ReasonTable(const Summary& summary);

std::vector<ReportTable> WithRows(std::vector<ReportTable> tables);

}  // namespace berth

#endif  // BERTH_SIMULATOR_REPORTS_TABLES_H_
