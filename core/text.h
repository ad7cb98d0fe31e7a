#ifndef BERTH_CORE_TEXT_H_
#define BERTH_CORE_TEXT_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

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

}  // namespace berth

#endif  // BERTH_CORE_TEXT_H_
