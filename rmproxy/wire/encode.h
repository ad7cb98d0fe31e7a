#ifndef BERTH_RMPROXY_WIRE_ENCODE_H_
#define BERTH_RMPROXY_WIRE_ENCODE_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "rmproxy/outbox.h"
#include "si-proto/scheduler_api.h"
#include "si-proto/shim.pb.h"

// Each reply is in the dialect of the entry that caused it.
namespace berth {

// Makes the si.v1 response of `batch`, whose lane is one of si.v1's, and passes
// it to the callback for that lane.
void EncodeAndCall(Batch batch, ResourceManagerCallback& callback);

// Makes one message of them all, which is valid during `use`. Marks are left
// out.
void EncodeNotices(std::vector<Batch> batches,
                   absl::FunctionRef<void(const v1::SessionResponse&)> use);

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_ENCODE_H_
