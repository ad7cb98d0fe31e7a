#ifndef BERTH_ADMIN_JSON_CONFIG_JSON_H_
#define BERTH_ADMIN_JSON_CONFIG_JSON_H_

#include "admin/config/config_service.h"
#include "admin/json/json.h"

namespace berth {

JsonObject RevisionJson(const Revision& revision);
// Without the text.
JsonObject StandingJson(const Standing& standing);
JsonObject OutcomeJson(const ChangeOutcome& outcome);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_CONFIG_JSON_H_
