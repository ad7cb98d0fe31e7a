#ifndef BERTH_CORE_CONFIG_ENVELOPE_H_
#define BERTH_CORE_CONFIG_ENVELOPE_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "core/config/diagnostics.h"
#include "core/config/yaml.h"

namespace berth::config {

struct Enclosed {
  std::string text;
  // If it was in `binaryData`, its key there. Places in the text then have none
  // in the file.
  std::string binary_key;
};

// If `root`, parsed from `file`, is a ConfigMap or Helm values, returns the
// queues.yaml inside, and makes `diagnostics` trace places in that text back
// to `file`. Returns nothing for any other document, and for one that lacks
// the entry, which it reports.
std::optional<Enclosed> OpenEnvelope(const YamlNode& root,
                                     absl::string_view file,
                                     Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_ENVELOPE_H_
