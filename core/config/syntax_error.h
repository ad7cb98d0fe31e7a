#ifndef BERTH_CORE_CONFIG_SYNTAX_ERROR_H_
#define BERTH_CORE_CONFIG_SYNTAX_ERROR_H_

#include <string>

#include "absl/strings/string_view.h"
#include "core/config/diagnostics.h"

namespace berth::config {

// A failure as yaml-cpp states it.
struct SyntaxError {
  std::string message;
  Offset at = 0;
  // Where the innermost unfinished list or mapping starts.
  Offset open_at = 0;
};

// Reports `error` in terms of the slip that most likely caused it in `text`.
void ReportSyntaxError(const SyntaxError& error, absl::string_view text,
                       Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_SYNTAX_ERROR_H_
