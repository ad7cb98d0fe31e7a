#ifndef BERTH_SIMULATOR_TRACES_ROW_H_
#define BERTH_SIMULATOR_TRACES_ROW_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "simulator/traces/numbers.h"

namespace berth {

// How the rows of one table are laid out.
struct Header {
  std::string file;
  int64_t line = 0;
  char delimiter = ',';
  // As written.
  std::vector<std::string> cells;
  // Where each known column is, from 0, by the name that its format gives it.
  absl::flat_hash_map<std::string, size_t> positions;
};

// One row of a table, read by column name. A bad cell reads as empty or 0, and
// the first is kept in status() as `file:line:column: cause`, with columns
// counted in cells. So a reader takes all that it needs, then checks once.
class Row {
 public:
  // Refers to `header` and `cells`.
  Row(const Header& header, int64_t line, const std::vector<std::string>& cells)
      : header_(header), line_(line), cells_(cells) {}

  int64_t line() const { return line_; }
  const absl::Status& status() const { return status_; }

  // Whether the cell is there and is neither empty nor a word such as `NaN`.
  bool Has(absl::string_view column) const;

  // These three refuse an empty cell.
  std::string Text(absl::string_view column);
  // A whole number, times `unit`.
  int64_t Amount(absl::string_view column, int64_t unit = 1);
  absl::Duration Seconds(absl::string_view column);

  // `cause` continues a sentence about the cell's text: "is negative".
  void Refuse(absl::string_view column, absl::string_view cause);

 private:
  absl::string_view Cell(absl::string_view column) const;
  Number ReadNumber(absl::string_view column);

  const Header& header_;
  int64_t line_;
  const std::vector<std::string>& cells_;
  absl::Status status_;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_ROW_H_
