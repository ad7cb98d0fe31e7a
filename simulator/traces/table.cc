#include "simulator/traces/table.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "simulator/traces/records.h"

namespace berth {
namespace {

constexpr char kDelimiters[] = {',', ';', '\t', '|'};
constexpr int64_t kHeaderLines = 100;

using Cells = std::vector<std::string>;

// `CPU Milli`, `cpu_milli` and `cpuMilli` are one name.
std::string Fold(absl::string_view name) {
  std::string folded;
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) folded += absl::ascii_tolower(c);
  }
  return folded;
}

absl::Status Fault(const Header& header, int64_t line, size_t position,
                   absl::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrFormat("%s:%d:%d: %s", header.file, line, position + 1, cause));
}

// One line, taken as the header of one layout.
struct Candidate {
  Header header;
  size_t layout = 0;
  size_t found = 0;
  std::vector<absl::string_view> missing;
  absl::string_view body;

  bool complete() const { return found > 0 && missing.empty(); }
  bool Beats(const Candidate& other) const {
    return std::pair(complete(), found) >
           std::pair(other.complete(), other.found);
  }
};

// Replaces `best` if some reading of `line` has more of a layout's columns.
void TryLine(absl::string_view line, int64_t number, absl::string_view body,
             absl::Span<const TableLayout> layouts, Candidate& best) {
  for (const char delimiter : kDelimiters) {
    RecordParser parser(delimiter);
    if (parser.Feed(line) != RecordParser::Result::kComplete) continue;
    Cells folded;
    for (const std::string& cell : parser.cells()) folded.push_back(Fold(cell));

    for (size_t layout = 0; layout < layouts.size(); ++layout) {
      Candidate candidate{.layout = layout, .body = body};
      for (const absl::string_view column : layouts[layout].required) {
        if (std::ranges::find(folded, Fold(column)) != folded.end()) {
          ++candidate.found;
        } else {
          candidate.missing.push_back(column);
        }
      }
      if (!candidate.Beats(best)) continue;
      best = std::move(candidate);
      best.header = {
          .line = number, .delimiter = delimiter, .cells = parser.cells()};
    }
  }
}

absl::Status NoHeader(const TextFile& file, const Candidate& best,
                      absl::Span<const TableLayout> layouts) {
  if (absl::StripAsciiWhitespace(file.text).empty()) {
    return absl::InvalidArgumentError(absl::StrCat(file.name, ": is empty"));
  }
  if (best.found > best.missing.size()) {
    return Fault(best.header, best.header.line, 0,
                 absl::StrFormat("the header lacks %s, which %s needs",
                                 absl::StrJoin(best.missing, ", "),
                                 layouts[best.layout].title));
  }
  std::string cause =
      "found no header with commas, semicolons, tabs or | between its columns";
  for (const TableLayout& layout : layouts) {
    absl::StrAppend(&cause, "; ", layout.title, " has ",
                    absl::StrJoin(layout.required, ","));
  }
  return Fault(best.header, 1, 0, cause);
}

absl::Status LocateColumns(const TableLayout& layout, Header& header,
                           Notes& notes) {
  absl::flat_hash_map<std::string, absl::string_view> known;
  for (const auto* columns : {&layout.required, &layout.optional}) {
    for (const absl::string_view name : *columns) known[Fold(name)] = name;
  }
  for (size_t position = 0; position < header.cells.size(); ++position) {
    const std::string& cell = header.cells[position];
    const auto column = known.find(Fold(cell));
    if (column == known.end()) {
      if (cell.empty()) continue;
      notes.push_back(absl::StrFormat("%s:%d:%d: the column %s is not used",
                                      header.file, header.line, position + 1,
                                      Quoted(cell)));
    } else if (!header.positions.emplace(column->second, position).second) {
      return Fault(header, header.line, position,
                   absl::StrCat("a second column is called ", column->second));
    }
  }
  return absl::OkStatus();
}

bool IsBlank(const Cells& cells) {
  return std::ranges::all_of(cells, &std::string::empty);
}

// Spreadsheets leave out the empty cells at the end of a row. But a short row
// that ends the file without a line break is a download cut off.
absl::Status CheckWidth(const Header& header, int64_t line, const Cells& cells,
                        bool unterminated) {
  const size_t width = header.cells.size();
  for (size_t position = width; position < cells.size(); ++position) {
    if (cells[position].empty()) continue;
    return Fault(header, line, position,
                 absl::StrFormat("%s is past the header's %d columns; put a "
                                 "cell that holds the delimiter in quotes",
                                 Quoted(cells[position]), width));
  }
  if (cells.size() < width && (unterminated || cells.size() == 1)) {
    return Fault(header, line, cells.size(),
                 absl::StrFormat("the row ends after %d of %d cells, at %s",
                                 cells.size(), width, Quoted(cells.back())));
  }
  return absl::OkStatus();
}

// Refuses the rows that would pass for data and are none.
void CheckName(Row& row, absl::string_view column,
               absl::flat_hash_map<std::string, int64_t>& lines) {
  std::string name = row.Text(column);
  const std::string folded = Fold(name);
  if (folded == Fold(column)) {
    row.Refuse(column, "repeats the header; remove this row");
  } else if (folded == "total" || folded == "totals" ||
             folded == "grandtotal" || folded == "sum") {
    row.Refuse(column, "marks a row of totals; remove or rename it");
  } else if (const auto [other, first] =
                 lines.emplace(std::move(name), row.line());
             !first) {
    row.Refuse(column, absl::StrCat("is already used in line ", other->second));
  }
}

}  // namespace

absl::StatusOr<Table> Table::Open(const TextFile& file,
                                  absl::Span<const TableLayout> layouts,
                                  Notes& notes) {
  Candidate best;
  absl::string_view rest = file.text;
  int64_t text_lines = 0;
  for (int64_t number = 1;
       number <= kHeaderLines && !rest.empty() && !best.complete(); ++number) {
    const absl::string_view line = TakeLine(rest);
    TryLine(line, number, rest, layouts, best);
    if (!Fold(line).empty()) ++text_lines;
  }
  best.header.file = file.name;
  if (!best.complete()) return NoHeader(file, best, layouts);
  if (text_lines > 1) {
    notes.push_back(absl::StrFormat(
        "%s:%d: this line is the header; the text above it is not used",
        file.name, best.header.line));
  }
  const TableLayout& layout = layouts[best.layout];
  if (auto fault = LocateColumns(layout, best.header, notes); !fault.ok()) {
    return fault;
  }
  while (best.header.cells.back().empty()) best.header.cells.pop_back();
  Table table;
  table.header_ = std::move(best.header);
  table.layout_ = best.layout;
  table.name_column_ = layout.required.front();
  table.body_ = best.body;
  return table;
}

absl::Status Table::ForEachRow(absl::FunctionRef<void(Row&)> read,
                               Notes& notes) const {
  using Result = RecordParser::Result;
  RecordParser parser(header_.delimiter);
  const Cells& cells = parser.cells();
  absl::flat_hash_map<std::string, int64_t> names;
  int64_t line = header_.line;
  bool noted_short_row = false;
  for (absl::string_view rest = body_; !rest.empty();) {
    const int64_t start = line + 1;
    Result result = Result::kOpenQuote;
    for (; result == Result::kOpenQuote && !rest.empty(); ++line) {
      result = parser.Feed(TakeLine(rest));
    }
    if (result != Result::kComplete) {
      return Fault(header_, start, cells.size(),
                   result == Result::kOpenQuote
                       ? "this quote is never closed"
                       : "a quote is out of place; put quotes around the "
                         "whole cell, and double those inside it");
    }
    if (IsBlank(cells)) continue;
    const bool unterminated =
        rest.empty() && body_.back() != '\n' && body_.back() != '\r';
    absl::Status fault = CheckWidth(header_, start, cells, unterminated);
    if (!fault.ok()) return fault;
    if (cells.size() < header_.cells.size() &&
        !std::exchange(noted_short_row, true)) {
      notes.push_back(
          absl::StrFormat("%s:%d: here and in any other short row, the last "
                          "cells count as empty",
                          header_.file, start));
    }

    Row row(header_, start, cells);
    CheckName(row, name_column_, names);
    read(row);
    if (!row.status().ok()) return row.status();
  }
  if (names.empty()) {
    return Fault(header_, header_.line, 0, "no row follows the header");
  }
  return absl::OkStatus();
}

}  // namespace berth
