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
#include "simulator/traces/times.h"

namespace berth {

// `CPU Milli`, `cpu_milli` and `cpuMilli` all give `cpumilli`.
std::string FoldName(absl::string_view name);

// How the rows of one table are laid out.
struct Header {
  // `file:line:column: cause`, for the cell at `position`, from 0.
  absl::Status Fault(int64_t at_line, size_t position,
                     absl::string_view cause) const;

  std::string file;
  int64_t line = 0;
  char delimiter = ',';
  DecimalMark mark = DecimalMark::kPoint;
  // As written.
  std::vector<std::string> cells;
  // Where each known column is, from 0, by the name that its format gives it.
  absl::flat_hash_map<std::string, size_t> positions;
  // Of the first time that was read. All others must be on it too.
  std::optional<TraceClock> clock;
  size_t clock_position = 0;
};

// One row of a table, read by column name. A bad cell reads as empty or 0, and
// the first is kept in status() as `file:line:column: cause`, with columns
// counted in cells. So a reader takes all that it needs, then checks once.
class Row {
 public:
  // Refers to `header` and `cells`.
  Row(Header& header, int64_t line, const std::vector<std::string>& cells)
      : header_(header), line_(line), cells_(cells) {}

  int64_t line() const { return line_; }
  const absl::Status& status() const { return status_; }

  bool HasColumn(absl::string_view column) const {
    return header_.positions.contains(column);
  }
  // Whether the cell is there and is neither empty nor a word such as `NaN`.
  bool Has(absl::string_view column) const;
  // Empty if it is not there.
  absl::string_view Cell(absl::string_view column) const;

  // These refuse an empty cell.
  std::string Text(absl::string_view column);
  Number Decimal(absl::string_view column);
  // A whole number, times `unit`.
  int64_t Amount(absl::string_view column, int64_t unit = 1);
  // The same, but of either sign.
  int32_t Integer(absl::string_view column);
  // An amount of `type` as queues.yaml has them: `2`, `500m`, `4Gi`.
  int64_t Quantity(absl::string_view column, absl::string_view type);
  bool YesOrNo(absl::string_view column);
  absl::Duration Time(absl::string_view column);
  absl::Duration Span(absl::string_view column,
                      TwoFields two_fields = TwoFields::kAmbiguous);

  // `cause` continues a sentence about the cell's text: "is negative".
  void Refuse(absl::string_view column, absl::string_view cause);

 private:
  template <typename T>
  T Checked(absl::string_view column, absl::StatusOr<T> value);

  Header& header_;
  int64_t line_;
  const std::vector<std::string>& cells_;
  absl::Status status_;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_ROW_H_
