#include "simulator/traces/records.h"

#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

// No-break and zero-width spaces, which come along with pasted text.
constexpr absl::string_view kInvisible[] = {"\u00A0", "\u200B", "\uFEFF"};

}  // namespace

absl::string_view TrimCell(absl::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  while (!text.empty() && !(is_plain(text.front()) && is_plain(text.back()))) {
    const size_t before = text.size();
    text = absl::StripAsciiWhitespace(text);
    for (const absl::string_view space : kInvisible) {
      text = absl::StripSuffix(absl::StripPrefix(text, space), space);
    }
    if (text.size() == before) break;
  }
  return text;
}

absl::string_view TakeLine(absl::string_view& text) {
  const absl::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  absl::ConsumePrefix(&text, "\r");
  absl::ConsumePrefix(&text, "\n");
  return line;
}

std::vector<std::string> SplitBare(absl::string_view line) {
  std::vector<std::string> cells;
  for (absl::string_view cell : absl::StrSplit(line, '|')) {
    cell = TrimCell(cell);
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
      cell = TrimCell(cell.substr(1, cell.size() - 2));
    cells.emplace_back(cell);
  }
  return cells;
}

RecordParser::RecordParser(char delimiter) {
  csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
  csv_set_delim(&parser_, delimiter);
}

RecordParser::~RecordParser() { csv_free(&parser_); }

RecordParser::Result RecordParser::Feed(absl::string_view line) {
  if (complete_) cells_.clear();
  complete_ = false;
  if (!Parse(line) || !Parse("\n")) return Result::kStrayQuote;
  return complete_ ? Result::kComplete : Result::kOpenQuote;
}

bool RecordParser::Parse(absl::string_view text) {
  const auto on_cell = [](void* bytes, size_t size, void* self) {
    static_cast<RecordParser*>(self)->cells_.emplace_back(
        TrimCell({static_cast<const char*>(bytes), size}));
  };
  const auto on_record = [](int /*terminator*/, void* self) {
    static_cast<RecordParser*>(self)->complete_ = true;
  };
  return csv_parse(&parser_, text.data(), text.size(), on_cell, on_record,
                   this) == text.size();
}

}  // namespace berth
