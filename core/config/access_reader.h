#ifndef BERTH_CORE_CONFIG_ACCESS_READER_H_
#define BERTH_CORE_CONFIG_ACCESS_READER_H_

#include "core/config/access.h"
#include "core/config/diagnostics.h"
#include "core/config/fields.h"

namespace berth::config {

// A `submitacl` or `adminacl`. Entries that are not names are dropped.
Acl ReadAcl(Field field, Diagnostics& diagnostics);

// The `filter` of a placement rule.
Filter ReadFilter(Field field, Diagnostics& diagnostics);

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_ACCESS_READER_H_
