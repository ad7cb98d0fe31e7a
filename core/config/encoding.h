#ifndef BERTH_CORE_CONFIG_ENCODING_H_
#define BERTH_CORE_CONFIG_ENCODING_H_

#include <string>

#include "absl/strings/string_view.h"
#include "core/config/diagnostics.h"

namespace berth::config {

// Looks like a blank, but is text to YAML. It comes with pasting from the web.
inline constexpr char kNoBreakSpace[] = "\xC2\xA0";

absl::string_view StripByteOrderMarks(absl::string_view text);

// `bytes` without byte order marks, and turned into UTF-8 if they are UTF-16
// or UTF-32. What cannot be decoded is left for CheckCharacters() to find.
std::string DecodeText(absl::string_view bytes);

// Whether `text` is UTF-8 that YAML allows. If not, reports the first fault.
bool CheckCharacters(absl::string_view text, Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_ENCODING_H_
