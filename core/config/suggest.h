#ifndef BERTH_CORE_CONFIG_SUGGEST_H_
#define BERTH_CORE_CONFIG_SUGGEST_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace berth::config {

using Words = absl::Span<const absl::string_view>;

// The one of `known` that `word` is most likely a misspelling of, if any.
std::optional<absl::string_view> NearestWord(absl::string_view word,
                                             Words known);

// The end of a message about an unknown `word`: `did you mean "name"?`, or
// else `use a, b or c`.
std::string Suggest(absl::string_view word, Words known);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_SUGGEST_H_
