#ifndef BERTH_CLI_OUTPUT_H_
#define BERTH_CLI_OUTPUT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace berth {

// Printable(), but line breaks stay.
std::string PrintableLines(absl::string_view text);

// Rows in aligned columns, a line each. The cells are made printable.
std::string FormatColumns(std::vector<std::vector<std::string>> rows);

// Writes to standard output. It fails if that does, as on a full disk.
absl::Status PrintResult(absl::string_view text);
// Writes one line to standard error, made printable.
void PrintNote(absl::string_view line);

}  // namespace berth

#endif  // BERTH_CLI_OUTPUT_H_
