#ifndef BERTH_SIMULATOR_TRACES_NUMBERS_H_
#define BERTH_SIMULATOR_TRACES_NUMBERS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace berth {

struct Number {
  int64_t whole = 0;
  // The first nine digits of the fraction.
  int64_t billionths = 0;

  bool operator==(const Number&) const = default;
};

// What a file says about its decimal mark.
enum class DecimalMark {
  // Spreadsheets put commas between cells only where the mark is a point.
  kPoint,
  kUnknown,
};

// Reads a number of 0 or more as programs and spreadsheets write it: `12000`,
// `12000.0`, `12,000`, `12 000`, `0,5`. It refuses what could be read in two
// ways, or has lost digits to an exponent. The error continues a sentence about
// `text`: "is negative".
absl::StatusOr<Number> ParseNumber(absl::string_view text, DecimalMark mark);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_NUMBERS_H_
