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
#include "absl/strings/str_split.h"
#include "core/limits.h"
#include "core/text.h"
#include "simulator/traces/records.h"

namespace berth {
namespace {

constexpr char kDelimiters[] = {',', ';', '\t', '|'};
constexpr int64_t kHeaderLines = 100;

using Cells = std::vector<std::string>;

absl::string_view FirstName(absl::string_view column) {
  return column.substr(0, column.find('|'));
}

// The first of `folded` that has the earliest of the column's names.
Cells::const_iterator FindColumn(const Cells& folded,
                                 absl::string_view column) {
  for (const absl::string_view name : absl::StrSplit(column, '|')) {
    const auto cell = std::ranges::find(folded, FoldName(name));
    if (cell != folded.end()) return cell;
  }
  return folded.end();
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
    for (const std::string& cell : parser.cells())
      folded.push_back(FoldName(cell));

    for (size_t layout = 0; layout < layouts.size(); ++layout) {
      Candidate candidate{.layout = layout, .body = body};
      for (const absl::string_view column : layouts[layout].required) {
        if (FindColumn(folded, column) != folded.end()) {
          ++candidate.found;
        } else {
          candidate.missing.push_back(FirstName(column));
        }
      }
      if (!candidate.Beats(best)) continue;
      best = std::move(candidate);
      best.header = {.line = number,
                     .delimiter = delimiter,
                     .mark = delimiter == ',' ? DecimalMark::kPoint
                                              : DecimalMark::kUnknown,
                     .cells = parser.cells()};
    }
  }
}

absl::Status NoHeader(const TextFile& file, const Candidate& best,
                      absl::Span<const TableLayout> layouts) {
  if (absl::StripAsciiWhitespace(file.text).empty()) {
    return absl::InvalidArgumentError(absl::StrCat(file.name, ": is empty"));
  }
  if (best.found > best.missing.size()) {
    return best.header.Fault(
        best.header.line, 0,
        absl::StrFormat("the header lacks %s, which %s needs",
                        absl::StrJoin(best.missing, ", "),
                        layouts[best.layout].title));
  }
  std::string cause =
      "found no header with commas, semicolons, tabs or | between its columns";
  for (const TableLayout& layout : layouts) {
    absl::StrAppend(
        &cause, "; ", layout.title, " has ",
        absl::StrJoin(layout.required, ",",
                      [](std::string* out, absl::string_view column) {
                        absl::StrAppend(out, FirstName(column));
                      }));
  }
  return absl::NotFoundError(best.header.Fault(1, 0, cause).message());
}

absl::Status LocateColumns(const TableLayout& layout, Header& header) {
  Cells folded;
  for (const std::string& cell : header.cells) folded.push_back(FoldName(cell));
  for (const auto* columns : {&layout.required, &layout.optional}) {
    for (const absl::string_view column : *columns) {
      const auto cell = FindColumn(folded, column);
      if (cell == folded.end()) continue;
      const auto second = std::find(cell + 1, folded.cend(), *cell);
      if (second != folded.end()) {
        return header.Fault(
            header.line, second - folded.cbegin(),
            absl::StrCat("a second column is called ", FirstName(column)));
      }
      header.positions.emplace(FirstName(column), cell - folded.cbegin());
    }
  }
  return absl::OkStatus();
}

void NoteUnusedColumns(const Header& header, Notes& notes) {
  std::vector<bool> used(header.cells.size());
  for (const auto& [name, position] : header.positions) used[position] = true;
  for (size_t position = 0; position < used.size(); ++position) {
    if (used[position] || header.cells[position].empty()) continue;
    notes.push_back(absl::StrFormat("%s:%d:%d: the column %s is not used",
                                    header.file, header.line, position + 1,
                                    Quoted(header.cells[position])));
  }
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
    return header.Fault(
        line, position,
        absl::StrFormat("%s is past the header's %d columns; put a "
                        "cell that holds the delimiter in quotes",
                        Quoted(cells[position]), width));
  }
  if (cells.size() < width && (unterminated || cells.size() == 1)) {
    return header.Fault(
        line, cells.size(),
        absl::StrFormat("the row ends after %d of %d cells, at %s",
                        cells.size(), width, Quoted(cells.back())));
  }
  return absl::OkStatus();
}

// Takes a line from `rest`; or several, if they have just `width` cells
// together and the first has fewer, since text may have line breaks.
absl::string_view TakeBareRow(size_t width, absl::string_view& rest,
                              int64_t& line) {
  const absl::string_view first = TakeLine(rest);
  ++line;
  size_t cells = 1 + std::ranges::count(first, '|');
  absl::string_view after = rest;
  for (int64_t more = 1; cells > 1 && cells < width && !after.empty(); ++more) {
    const absl::string_view next = TakeLine(after);
    cells += std::ranges::count(next, '|');
    if (cells != width) continue;
    rest = after;
    line += more;
    return {first.data(), static_cast<size_t>(next.end() - first.begin())};
  }
  return first;
}

// Refuses the rows that would pass for data and are none.
void CheckName(Row& row, absl::string_view column, absl::string_view title) {
  const std::string name = row.Text(column);
  const std::string folded = FoldName(name);
  if (folded == title) {
    row.Refuse(column, "repeats the header; remove this row");
  } else if (folded == "total" || folded == "totals" ||
             folded == "grandtotal" || folded == "sum") {
    row.Refuse(column, "marks a row of totals; remove or rename it");
  }
}

void CheckUnique(Row& row, absl::string_view column,
                 absl::flat_hash_map<std::string, int64_t>& lines) {
  const auto [other, first] = lines.emplace(row.Cell(column), row.line());
  if (!first)
    row.Refuse(column, absl::StrCat("is already used in line ", other->second));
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
    if (!FoldName(line).empty()) ++text_lines;
  }
  best.header.file = file.name;
  if (!best.complete()) return NoHeader(file, best, layouts);
  if (text_lines > 1) {
    notes.push_back(absl::StrFormat(
        "%s:%d: this line is the header; the text above it is not used",
        file.name, best.header.line));
  }
  const TableLayout& layout = layouts[best.layout];
  if (auto fault = LocateColumns(layout, best.header); !fault.ok()) {
    return fault;
  }
  Table table;
  for (const std::string& cell : best.header.cells)
    table.titles_.push_back(FoldName(cell));
  while (best.header.cells.back().empty()) best.header.cells.pop_back();
  table.header_ = std::move(best.header);
  table.layout_ = best.layout;
  table.name_column_ = FirstName(layout.required.front());
  table.names_repeat_ = layout.names_repeat;
  if (table.header_.delimiter == '|') table.bare_ = layout.bare;
  table.body_ = best.body;
  return table;
}

absl::Status Table::TakeQuoted(RecordParser& parser, absl::string_view& rest,
                               int64_t& line) const {
  using Result = RecordParser::Result;
  const int64_t start = line + 1;
  Result result = Result::kOpenQuote;
  for (const size_t left = rest.size();
       result == Result::kOpenQuote && !rest.empty() &&
       left - rest.size() <= limits::kMiB;
       ++line)
    result = parser.Feed(TakeLine(rest));
  if (result == Result::kComplete) return absl::OkStatus();
  return header_.Fault(start, parser.cells().size(),
                       result == Result::kOpenQuote
                           ? "this quote is never closed"
                           : "a quote is out of place; put quotes around the "
                             "whole cell, and double those inside it");
}

absl::Status Table::TakeBare(const BareColumns& columns,
                             absl::string_view& rest, int64_t& line,
                             Cells& cells) const {
  const absl::string_view text = TakeBareRow(titles_.size(), rest, line);
  cells = SplitBare(text);
  if (cells.size() <= titles_.size()) return absl::OkStatus();
  // Somebody may have put in the quotes that the program leaves out.
  RecordParser parser('|');
  if (parser.Feed(text) != RecordParser::Result::kComplete ||
      parser.cells().size() != titles_.size())
    return JoinFreeText(columns, titles_, header_, line, cells);
  cells = parser.cells();
  return absl::OkStatus();
}

absl::Status Table::ForEachRow(absl::FunctionRef<void(Row&)> read,
                               Notes& notes) {
  NoteUnusedColumns(header_, notes);
  const std::string title =
      FoldName(header_.cells[header_.positions.at(name_column_)]);
  bool any_row = false;
  RecordParser parser(header_.delimiter);
  Cells bare_cells;
  const Cells& cells = bare_.has_value() ? bare_cells : parser.cells();
  absl::flat_hash_map<std::string, int64_t> names;
  int64_t line = header_.line;
  bool noted_short_row = false;
  for (absl::string_view rest = body_; !rest.empty();) {
    const int64_t start = line + 1;
    absl::Status fault = bare_.has_value()
                             ? TakeBare(*bare_, rest, line, bare_cells)
                             : TakeQuoted(parser, rest, line);
    if (!fault.ok()) return fault;
    if (IsBlank(cells) ||
        (names_repeat_ && std::ranges::equal(cells, titles_, {}, FoldName)))
      continue;
    const bool unterminated =
        rest.empty() && body_.back() != '\n' && body_.back() != '\r';
    fault = CheckWidth(header_, start, cells, unterminated);
    if (!fault.ok()) return fault;
    if (cells.size() < header_.cells.size() &&
        !std::exchange(noted_short_row, true)) {
      notes.push_back(
          absl::StrFormat("%s:%d: here and in any other short row, the last "
                          "cells count as empty",
                          header_.file, start));
    }

    Row row(header_, start, cells);
    CheckName(row, name_column_, title);
    if (!names_repeat_) CheckUnique(row, name_column_, names);
    any_row = true;
    read(row);
    if (!row.status().ok()) return row.status();
  }
  if (!any_row) {
    return header_.Fault(header_.line, 0, "no row follows the header");
  }
  return absl::OkStatus();
}

}  // namespace berth
