#ifndef BERTH_CLI_REFERENCE_PAGES_H_
#define BERTH_CLI_REFERENCE_PAGES_H_

#include <string>
#include <vector>

#include "cli/reference/outline.h"

namespace berth {

// berth(1), in roff.
std::string ManualPage(const std::vector<CommandOutline>& commands);

// A script for bash to source.
std::string BashCompletion(const std::vector<CommandOutline>& commands);

}  // namespace berth

#endif  // BERTH_CLI_REFERENCE_PAGES_H_
