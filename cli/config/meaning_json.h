#ifndef BERTH_CLI_CONFIG_MEANING_JSON_H_
#define BERTH_CLI_CONFIG_MEANING_JSON_H_

#include <vector>

#include "admin/json/json.h"
#include "core/config/config.h"

namespace berth {

// What a file has been understood to say, a partition each: with defaults
// filled in, properties inherited and amounts in the units of the REST API. Two
// files that give the same here give the same behaviour.
std::vector<JsonObject> MeaningJson(const Config& config);

}  // namespace berth

#endif  // BERTH_CLI_CONFIG_MEANING_JSON_H_
