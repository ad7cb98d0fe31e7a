#ifndef BERTH_SIMULATOR_TRACES_FREE_TEXT_H_
#define BERTH_SIMULATOR_TRACES_FREE_TEXT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "simulator/traces/row.h"

namespace berth {

// What is known of the columns of a program that puts `|` between cells and
// quotes none. The titles are folded.
struct BareColumns {
  // Whether a column has people's own text, which may hold a `|`.
  bool (*is_free_text)(absl::string_view title) = nullptr;
  // For the others, whether the program could have written that cell.
  bool (*may_hold)(absl::string_view title, absl::string_view cell) = nullptr;
};

// `cells` are more than `titles`, because each `|` has been taken to end one.
// Puts the pieces of free text together again. Changes nothing if no such
// reading gives each column a cell that it may hold, and fails if two readings
// differ in a column that `header` has a position for.
absl::Status JoinFreeText(const BareColumns& columns,
                          const std::vector<std::string>& titles,
                          const Header& header, int64_t line,
                          std::vector<std::string>& cells);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_FREE_TEXT_H_
