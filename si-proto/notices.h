#ifndef BERTH_SI_PROTO_NOTICES_H_
#define BERTH_SI_PROTO_NOTICES_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "si-proto/scheduler_api.h"
#include "si-proto/shim.pb.h"

namespace berth {

// What a client knows of its shim's asks and nodes. An error is a refusal.
class ProposalBook {
 public:
  virtual ~ProposalBook() = default;

  // Before each predicate, which an error saves asking.
  virtual absl::Status Check(const std::string& application,
                             const std::string& key,
                             const std::string& node) = 0;
  // After a member's last predicate. On OK, it is delivered.
  virtual absl::Status Take(const si::v1::Allocation& member) = 0;
};

// Makes the calls that `notice` stands for. For a proposal or a question it
// calls `answer` once; for a single placement, before delivering it.
// `opened` and `configured` are left to the caller.
void CallBack(const v1::Notice& notice, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> answer,
              ProposalBook* book = nullptr);

}  // namespace berth

#endif  // BERTH_SI_PROTO_NOTICES_H_
