#ifndef BERTH_SHIMS_SESSION_ARRIVAL_H_
#define BERTH_SHIMS_SESSION_ARRIVAL_H_

#include <cstddef>
#include <memory>

#include "google/protobuf/arena.h"
#include "si-proto/shim.pb.h"

namespace berth::client {

// One SessionResponse, with the memory that it lives in.
struct Arrival {
  std::unique_ptr<google::protobuf::Arena> arena;
  v1::SessionResponse* response = nullptr;
  size_t bytes = 0;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_ARRIVAL_H_
