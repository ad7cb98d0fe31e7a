#ifndef BERTH_CORE_TEXT_H_
#define BERTH_CORE_TEXT_H_

#include <concepts>
#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace berth {

// The longest start of `text` within `bytes` that splits no UTF-8 character.
absl::string_view Truncate(absl::string_view text, size_t bytes);

bool IsUtf8(absl::string_view text);

// `text` with control characters and bytes that are not UTF-8 written as \xNN,
// so that it is safe in a terminal, a log line, JSON and protobuf.
std::string Printable(absl::string_view text);

// Someone else's `text` for use in a message: printable, cut short if it is
// long, and in double quotes.
std::string Quoted(absl::string_view text);

// The same for a cell of a CSV file, which a spreadsheet will not take for a
// formula.
std::string CsvCell(absl::string_view text);

// `1 error`, `2 errors`.
template <std::integral Number>
std::string Counted(Number count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

// Whether `word` is among `words`, in any case.
bool IsOneOf(absl::string_view word, absl::Span<const absl::string_view> words);

}  // namespace berth

#endif  // BERTH_CORE_TEXT_H_
