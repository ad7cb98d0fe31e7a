#include "rmproxy/grpc/message_bytes.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/support/proto_buffer_reader.h>
#include <grpcpp/support/slice.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {
namespace {

namespace protobuf = google::protobuf;
using protobuf::internal::WireFormatLite;

// Clients take 8 KiB of trailers, and escaping can triple the text.
constexpr size_t kStatusBytes = 2500;

// The elements of all lists, at any depth; maps are not lists. Malformed bytes
// end the count, and the parser then reports them.
size_t CountEntries(protobuf::io::CodedInputStream& input,
                    const protobuf::Descriptor& type) {
  size_t count = 0;
  while (const uint32_t tag = input.ReadTag()) {
    const protobuf::FieldDescriptor* field =
        type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    const bool known = field != nullptr && !field->is_map() &&
                       WireFormatLite::GetTagWireType(tag) ==
                           WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
    if (known && field->is_repeated()) ++count;
    if (known && field->message_type() != nullptr) {
      const auto limit = input.ReadLengthAndPushLimit();
      count += CountEntries(input, *field->message_type());
      if (!input.CheckEntireMessageConsumedAndPopLimit(limit)) break;
    } else if (!WireFormatLite::SkipField(&input, tag)) {
      break;
    }
  }
  return count;
}

// An empty entry is two bytes on the wire and hundreds in memory, so the size
// of a request alone does not bound what it costs.
bool HasTooManyEntries(grpc::ByteBuffer& bytes,
                       const protobuf::Descriptor& type) {
  if (bytes.Length() <= 2 * limits::kEntriesPerRequest) return false;
  grpc::ProtoBufferReader reader(&bytes);
  protobuf::io::CodedInputStream input(&reader);
  return CountEntries(input, type) > limits::kEntriesPerRequest;
}

}  // namespace

protobuf::ArenaOptions ArenaFor(size_t wire_bytes) {
  protobuf::ArenaOptions options;
  options.start_block_size = options.max_block_size =
      std::min(1024 + 8 * wire_bytes, limits::kMiB);
  return options;
}

absl::Status ParseMessage(grpc::ByteBuffer& bytes, protobuf::Message& message) {
  absl::Status status;
  if (HasTooManyEntries(bytes, *message.GetDescriptor())) {
    status = absl::ResourceExhaustedError(absl::StrFormat(
        "the request is past the limit of %d entries; send it in parts",
        limits::kEntriesPerRequest));
  } else if (grpc::ProtoBufferReader reader(&bytes);
             !reader.status().ok() ||
             !message.ParseFromZeroCopyStream(&reader)) {
    status = absl::InvalidArgumentError(
        absl::StrFormat("the request cannot be decoded as %s: it is malformed, "
                        "or has text that is not UTF-8",
                        message.GetTypeName()));
  }
  bytes.Clear();
  return status;
}

grpc::ByteBuffer SerializeMessage(const protobuf::Message& message) {
  grpc_slice raw = grpc_slice_malloc(message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(GRPC_SLICE_START_PTR(raw));
  const grpc::Slice slice(raw, grpc::Slice::STEAL_REF);
  return {&slice, 1};
}

grpc::Status ToGrpcStatus(const absl::Status& status) {
  const absl::string_view kept = Truncate(status.message(), kStatusBytes);
  const bool cut = kept.size() < status.message().size();
  return {static_cast<grpc::StatusCode>(status.code()),
          absl::StrCat(kept, cut ? "... (the server's log has the rest)" : "")};
}

}  // namespace berth
