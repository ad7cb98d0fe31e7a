#ifndef BERTH_SIMULATOR_TRACES_TABLE_H_
#define BERTH_SIMULATOR_TRACES_TABLE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "simulator/traces/free_text.h"
#include "simulator/traces/row.h"
#include "simulator/traces/text_file.h"

namespace berth {

class RecordParser;

// The columns by which one kind of table is recognized. A column is given by
// its name and then any others that it goes by: `name|job|id`.
struct TableLayout {
  // For messages: "an openb pod list".
  absl::string_view title;
  // Never empty. The first names the rows.
  std::vector<absl::string_view> required;
  // Those that may be there.
  std::vector<absl::string_view> optional;
  // Whether several rows may have one name, and so a file may be several dumps,
  // each with its header.
  bool names_repeat = false;
  // Present if its program puts `|` between cells and never quotes them.
  std::optional<BareColumns> bare;
};

// Delimited text with a header, as programs, spreadsheets and people save it.
class Table {
 public:
  // Finds the header near the top of `file`, and with it the delimiter and
  // which of `layouts` the table has. Refers to `file`. If nothing there is
  // like a header, the error is NOT_FOUND.
  static absl::StatusOr<Table> Open(const TextFile& file,
                                    absl::Span<const TableLayout> layouts,
                                    Notes& notes);

  // An index into `layouts`.
  size_t layout() const { return layout_; }
  Header& header() { return header_; }

  // Calls `read` for each row that is not blank. Fails at the first that is
  // malformed or that `read` refuses, and if there is none. A column that is
  // not among the header's positions by now is left out with a note.
  absl::Status ForEachRow(absl::FunctionRef<void(Row&)> read, Notes& notes);

 private:
  Table() = default;

  // These take the next record from `rest`, and count its lines.
  absl::Status TakeQuoted(RecordParser& parser, absl::string_view& rest,
                          int64_t& line) const;
  absl::Status TakeBare(const BareColumns& columns, absl::string_view& rest,
                        int64_t& line, std::vector<std::string>& cells) const;

  Header header_;
  size_t layout_ = 0;
  absl::string_view name_column_;
  bool names_repeat_ = false;
  // Absent unless the delimiter is `|`.
  std::optional<BareColumns> bare_;
  // Folded, with any empty ones at the end.
  std::vector<std::string> titles_;
  // The text below the header.
  absl::string_view body_;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_TABLE_H_
