#ifndef BERTH_RMPROXY_WIRE_DIRECT_WRITE_H_
#define BERTH_RMPROXY_WIRE_DIRECT_WRITE_H_

#include <optional>
#include <string>

#include "rmproxy/outbox.h"

namespace berth {

// The bytes of the AllocationResponse that EncodeResponse() would make, without
// building it. Nothing unless the batch has only placements and releases of
// allocations.
std::optional<std::string> WriteDirectly(const Batch& batch);

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_DIRECT_WRITE_H_
