#ifndef BERTH_RMPROXY_WIRE_ENCODE_H_
#define BERTH_RMPROXY_WIRE_ENCODE_H_

// Each reply is in the dialect of the entry that caused it.
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "rmproxy/outbox.h"
#include "si-proto/shim.pb.h"

namespace berth {

// Makes the si.v1 response of `batch`, whose lane is one of si.v1's. It is
// valid during `use`.
void EncodeResponse(
    Batch batch, absl::FunctionRef<void(const google::protobuf::Message&)> use);

// Makes one message of them all, which is valid during `use`. Marks are left
// out.
void EncodeNotices(std::vector<Batch> batches,
                   absl::FunctionRef<void(const v1::SessionResponse&)> use);

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_ENCODE_H_
