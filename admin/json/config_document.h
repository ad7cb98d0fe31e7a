#ifndef BERTH_ADMIN_JSON_CONFIG_DOCUMENT_H_
#define BERTH_ADMIN_JSON_CONFIG_DOCUMENT_H_

#include <string>

#include "scheduler/cluster_context.h"

namespace berth {

// An RM's queues.yaml, with its checksum and `extraConfig`, as YuniKorn serves
// it. Aliases and merges are resolved, comments are gone, and quantities stay
// as they were written. JSON has the schema's keys in Pascal case. Of
// `extraConfig`, only values that are known to be harmless are shown.
std::string ConfigAsJson(const Registration& registration);
std::string ConfigAsYaml(const Registration& registration);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_CONFIG_DOCUMENT_H_
