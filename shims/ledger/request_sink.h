#ifndef BERTH_SHIMS_LEDGER_REQUEST_SINK_H_
#define BERTH_SHIMS_LEDGER_REQUEST_SINK_H_

#include <string>
#include <vector>

#include "si-proto/shim.pb.h"

namespace berth::client {

// Where a Ledger's requests go, in their order.
class RequestSink {
 public:
  virtual ~RequestSink() = default;

  // `body` is the field `kind` of a Request, and valid during the call only.
  virtual void Add(v1::Request::KindCase kind,
                   const google::protobuf::MessageLite& body) = 0;

  // What is added from now on must wait until each of these applications has
  // been accepted or rejected.
  virtual void AwaitApplications(const std::vector<std::string>& ids) = 0;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_REQUEST_SINK_H_
