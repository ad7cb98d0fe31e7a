#ifndef BERTH_RMPROXY_WIRE_DIRECT_READ_H_
#define BERTH_RMPROXY_WIRE_DIRECT_READ_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "rmproxy/wire/decode.h"

namespace berth {

struct DirectRequest {
  std::string rm;
  Decoded decoded;
};

// Decodes the bytes of an AllocationRequest without building the message, whose
// maps cost several times as much as all the rest of an ask's way.
//
// It gives what Decode() would, or nothing where protobuf must be asked: for
// the older dialect's asks, text that is not ASCII, a field that is unknown or
// comes twice, and anything malformed or past a limit.
std::optional<DirectRequest> ReadDirectly(absl::string_view bytes);

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_DIRECT_READ_H_
