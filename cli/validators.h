#ifndef BERTH_CLI_VALIDATORS_H_
#define BERTH_CLI_VALIDATORS_H_

#include <CLI/CLI.hpp>
#include <string>

#include "absl/status/status.h"

namespace berth {

// Makes it wrong usage to give an option a value for which `check`, a function
// of the text, returns an error.
template <typename Check>
CLI::Validator Passes(Check check) {
  return {[check](const std::string& text) {
            return std::string(absl::Status(check(text)).message());
          },
          ""};
}

// An unset shell variable must not pass for an option that was left out.
inline CLI::Validator NotEmpty() {
  return {[](const std::string& text) -> std::string {
            return text.empty() ? "the value is empty" : "";
          },
          ""};
}

}  // namespace berth

#endif  // BERTH_CLI_VALIDATORS_H_
