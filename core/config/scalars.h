#ifndef BERTH_CORE_CONFIG_SCALARS_H_
#define BERTH_CORE_CONFIG_SCALARS_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "core/config/diagnostics.h"
#include "core/config/fields.h"

// Reads single values, with or without quotes. Each function returns nothing
// for an absent field, and for a faulty one, which it reports.
namespace berth::config {

// The text as written. It lives as long as the document.
std::optional<absl::string_view> ReadText(Field field,
                                          Diagnostics& diagnostics);

// Text within limits::kNameBytes.
std::optional<absl::string_view> ReadName(Field field,
                                          Diagnostics& diagnostics);

// `true`, `yes`, `on`, `y` and their opposites, in any case.
std::optional<bool> ReadBool(Field field, Diagnostics& diagnostics);

// A number of 0 or more as YAML 1.1 writes it: `010`, `0x10`, `1_000`, `2.5`.
// A count loses its fraction, with a warning.
std::optional<int64_t> ReadCount(Field field, Diagnostics& diagnostics);
std::optional<double> ReadWeight(Field field, Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_SCALARS_H_
