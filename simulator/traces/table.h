#ifndef BERTH_SIMULATOR_TRACES_TABLE_H_
#define BERTH_SIMULATOR_TRACES_TABLE_H_

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "simulator/traces/row.h"
#include "simulator/traces/text_file.h"

namespace berth {

// The columns by which one kind of table is recognized.
struct TableLayout {
  // For messages: "an openb pod list".
  absl::string_view title;
  // Never empty. The first names the rows, and is different in each.
  std::vector<absl::string_view> required;
  // Those that may be there. Any other column is left out with a note.
  std::vector<absl::string_view> optional;
};

// Delimited text with a header, as programs, spreadsheets and people save it.
class Table {
 public:
  // Finds the header near the top of `file`, and with it the delimiter and
  // which of `layouts` the table has. Refers to `file`.
  static absl::StatusOr<Table> Open(const TextFile& file,
                                    absl::Span<const TableLayout> layouts,
                                    Notes& notes);

  // An index into `layouts`.
  size_t layout() const { return layout_; }

  // Calls `read` for each row that is not blank. Fails at the first that is
  // malformed or that `read` refuses, and if there is none.
  absl::Status ForEachRow(absl::FunctionRef<void(Row&)> read,
                          Notes& notes) const;

 private:
  Table() = default;

  Header header_;
  size_t layout_ = 0;
  absl::string_view name_column_;
  // The text below the header.
  absl::string_view body_;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_TABLE_H_
