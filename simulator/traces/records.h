#ifndef BERTH_SIMULATOR_TRACES_RECORDS_H_
#define BERTH_SIMULATOR_TRACES_RECORDS_H_

#include <csv.h>

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace berth {

// Removes the first line from `text`, with its LF, CRLF or CR, and returns it
// without.
absl::string_view TakeLine(absl::string_view& text);

// Without space around it, visible or not.
absl::string_view TrimCell(absl::string_view text);

// The cells of a line from a program that quotes nothing and puts `|` between
// them. A quote is text unless it is at both ends of a cell.
std::vector<std::string> SplitBare(absl::string_view line);

// Cuts lines into records of cells, by the quoting rules of RFC 4180.
class RecordParser {
 public:
  enum class Result {
    kComplete,
    // A quoted cell goes on in the next line.
    kOpenQuote,
    // The cell after cells() is malformed. The parser is of no further use.
    kStrayQuote,
  };

  explicit RecordParser(char delimiter);
  ~RecordParser();
  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;

  Result Feed(absl::string_view line);

  // Of the latest record, without quotes and without space around them.
  const std::vector<std::string>& cells() const { return cells_; }

 private:
  bool Parse(absl::string_view text);

  csv_parser parser_ = {};
  std::vector<std::string> cells_;
  bool complete_ = true;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_RECORDS_H_
