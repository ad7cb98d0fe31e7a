#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "simulator/reports/comparison.h"
#include "simulator/reports/reports.h"
#include "simulator/reports/tables.h"

namespace berth {
namespace {

// In characters of UTF-8.
size_t CellWidth(const std::string& cell) {
  return std::ranges::count_if(
      cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

std::string InColumns(const ReportTable& table) {
  std::vector<size_t> widths(table.alignment.size());
  for (const std::vector<std::string>& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], CellWidth(row[i]));
  }
  std::string text;
  for (const std::vector<std::string>& row : table.rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - CellWidth(row[i]), ' ');
      absl::StrAppend(
          &line,
          table.alignment[i] == 'r' ? padding + row[i] : row[i] + padding,
          "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace

std::string TextReport(absl::Span<const Summary> summaries) {
  const bool single = summaries.size() == 1;
  std::vector<std::string> blocks = {
      single ? InColumns({.alignment = "ll", .rows = Headlines(summaries[0])})
             : absl::StrJoin(Verdict(summaries), "\n") + "\n"};
  for (const ReportTable& table :
       single ? TablesOf(summaries[0]) : ComparisonOf(summaries))
    blocks.push_back(InColumns(table));
  return absl::StrJoin(blocks, "\n");
}

}  // namespace berth
