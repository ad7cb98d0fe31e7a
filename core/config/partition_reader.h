#ifndef BERTH_CORE_CONFIG_PARTITION_READER_H_
#define BERTH_CORE_CONFIG_PARTITION_READER_H_

#include <vector>

#include "core/config/config.h"
#include "core/config/diagnostics.h"
#include "core/config/yaml.h"

namespace berth::config {

// Reads and checks the top level of a queues.yaml, and all below it. The
// result is incomplete if `diagnostics` has failed.
std::vector<PartitionConfig> ReadPartitions(const YamlNode& root,
                                            Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_PARTITION_READER_H_
