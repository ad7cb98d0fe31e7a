#ifndef BERTH_RMPROXY_WIRE_DECODE_H_
#define BERTH_RMPROXY_WIRE_DECODE_H_

// From si.v1 requests to the scheduler's events. Partition names are qualified
// here. No request is refused: the scheduler checks each entry.
#include <cstddef>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "rmproxy/mailbox.h"
#include "scheduler/model/input.h"
#include "si-proto/shim.pb.h"

namespace berth {

struct Decoded {
  Input event;
  // Roughly the memory that it holds.
  size_t bytes = 0;
};

// `wire_bytes` is the size of the request when serialized.
Decoded Decode(const si::v1::AllocationRequest& request, size_t wire_bytes);
Decoded Decode(const si::v1::ApplicationRequest& request, size_t wire_bytes);
Decoded Decode(const si::v1::NodeRequest& request, size_t wire_bytes);

Decoded DecodeTakeBack(const google::protobuf::RepeatedPtrField<
                           si::v1::AllocationRelease>& allocations,
                       const std::string& rm);

OwnReload DecodeReload(const si::v1::UpdateConfigurationRequest& request);
ShimAnswer DecodeAnswer(const v1::Answer& answer);

Tags DecodeTags(const google::protobuf::Map<std::string, std::string>& tags);

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_DECODE_H_
