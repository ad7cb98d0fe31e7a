#ifndef BERTH_RMPROXY_GRPC_MESSAGE_BYTES_H_
#define BERTH_RMPROXY_GRPC_MESSAGE_BYTES_H_

#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include <string>

#include "absl/status/status.h"

// The services take and give raw bytes, because gRPC's own decoding has no
// arenas and ends a stream without saying why.
namespace berth {

// For the message that so many bytes decode to.
google::protobuf::ArenaOptions ArenaFor(size_t wire_bytes);

// Consumes `bytes`. Fails if they are no such message, or hold too many
// entries.
absl::Status ParseMessage(grpc::ByteBuffer& bytes,
                          google::protobuf::Message& message);

grpc::ByteBuffer SerializeMessage(const google::protobuf::Message& message);

// A long message is cut to what clients accept in a trailer.
grpc::Status ToGrpcStatus(const absl::Status& status);

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_MESSAGE_BYTES_H_
