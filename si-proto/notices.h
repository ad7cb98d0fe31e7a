#ifndef BERTH_SI_PROTO_NOTICES_H_
#define BERTH_SI_PROTO_NOTICES_H_

#include "absl/functional/function_ref.h"
#include "si-proto/scheduler_api.h"
#include "si-proto/shim.pb.h"

namespace berth {

class Reporter;

// Makes the calls that `notice` stands for. For a proposal or a question it
// calls `answer` once; for a single placement, before delivering it.
// `opened`, `configured` and `commit` are left to the caller. Reports go by way
// of `reporter`, unless that is null.
void CallBack(const v1::Notice& notice, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> answer,
              Reporter* reporter = nullptr);

}  // namespace berth

#endif  // BERTH_SI_PROTO_NOTICES_H_
