#ifndef BERTH_RMPROXY_WIRE_ENCODE_H_
#define BERTH_RMPROXY_WIRE_ENCODE_H_

#include "rmproxy/outbox.h"
#include "si-proto/scheduler_api.h"

namespace berth {

// Makes the si.v1 response of `batch` and passes it to the callback for its
// lane. Each reply is in the dialect of the entry that caused it.
void EncodeAndCall(Batch batch, ResourceManagerCallback& callback);

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_ENCODE_H_
