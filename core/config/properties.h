#ifndef BERTH_CORE_CONFIG_PROPERTIES_H_
#define BERTH_CORE_CONFIG_PROPERTIES_H_

#include "core/config/config.h"
#include "core/config/diagnostics.h"
#include "core/config/fields.h"

namespace berth::config {

enum class Owner { kRoot, kOther };

// A `properties` mapping as written. Reports unknown names and bad values.
Properties ReadProperties(Field mapping, Owner owner, Diagnostics& diagnostics);

// Adds to `own` what the configured queue at `at` takes from its parent.
void InheritProperties(const Properties& parent, Properties& own, Offset at,
                       Diagnostics& diagnostics);

// What `properties` mean. A bad value means the default.
QueuePolicy ToPolicy(const Properties& properties);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_PROPERTIES_H_
