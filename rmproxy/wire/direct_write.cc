#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "rmproxy/wire/encode.h"
#include "rmproxy/wire/entries.h"
#include "si-proto/si.pb.h"

namespace berth {
namespace {

using google::protobuf::io::CodedOutputStream;

// Appends fields, whose numbers are all below 16.
class WireWriter {
 public:
  // As in proto3, these leave out 0 and the empty text.
  void Integer(int number, int64_t value) {
    if (value != 0) Header(number << 3, static_cast<uint64_t>(value), 0);
  }
  void Text(int number, absl::string_view text) {
    if (!text.empty()) Message(number, text);
  }
  void Message(int number, absl::string_view bytes) {
    Header(number << 3 | 2, bytes.size(), bytes.size());
    std::memcpy(buffer_.data() + size_, bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  // Valid until the next field, with which it starts afresh.
  absl::string_view Finish() {
    return {buffer_.data(), std::exchange(size_, 0)};
  }
  std::string Take() && {
    buffer_.resize(size_);
    return std::move(buffer_);
  }
  void Reserve(size_t more) {
    if (size_ + more > buffer_.size())
      buffer_.resize(std::max(size_ + more, 2 * buffer_.size()));
  }

 private:
  void Header(int tag, uint64_t value, size_t payload) {
    constexpr size_t kLongestHeader = 11;
    Reserve(kLongestHeader + payload);
    auto* const start = reinterpret_cast<uint8_t*>(buffer_.data());
    start[size_] = static_cast<uint8_t>(tag);
    size_ = static_cast<size_t>(
        CodedOutputStream::WriteVarint64ToArray(value, start + size_ + 1) -
        start);
  }

  std::string buffer_;
  size_t size_ = 0;
};

class DirectWriter {
 public:
  explicit DirectWriter(size_t replies) { response_.Reserve(128 * replies); }

  void Add(const Placed& reply) {
    using Wire = si::v1::Allocation;
    const AskTraits& traits = reply.traits;
    entry_.Text(Wire::kAllocationKeyFieldNumber, reply.key);
    if (!reply.devices.empty()) {
      // An entry of a map has its key in field 1 and its value in 2.
      part_.Text(1, kDevicesTag);
      part_.Text(2, reply.devices);
      entry_.Message(Wire::kAllocationTagsFieldNumber, part_.Finish());
    }
    entry_.Text(Wire::kUUIDFieldNumber, reply.id);
    entry_.Message(Wire::kResourcePerAllocFieldNumber, BytesOf(*reply.size));
    entry_.Integer(Wire::kPriorityFieldNumber, traits.priority);
    entry_.Text(Wire::kNodeIDFieldNumber, reply.node);
    entry_.Text(Wire::kApplicationIDFieldNumber, reply.application);
    entry_.Text(Wire::kPartitionNameFieldNumber, reply.partition);
    if (reply.details != nullptr)
      entry_.Text(Wire::kTaskGroupNameFieldNumber, reply.details->task_group);
    entry_.Integer(Wire::kPlaceholderFieldNumber, traits.placeholder);
    entry_.Text(Wire::kAllocationIDFieldNumber, reply.id);
    entry_.Integer(Wire::kOriginatorFieldNumber, traits.originator);
    if (traits.allow_preempt_self || traits.allow_preempt_other) {
      using Policy = si::v1::PreemptionPolicy;
      part_.Integer(Policy::kAllowPreemptSelfFieldNumber,
                    traits.allow_preempt_self);
      part_.Integer(Policy::kAllowPreemptOtherFieldNumber,
                    traits.allow_preempt_other);
      entry_.Message(Wire::kPreemptionPolicyFieldNumber, part_.Finish());
    }
    response_.Message(si::v1::AllocationResponse::kNewFieldNumber,
                      entry_.Finish());
  }

  void Add(const Released& reply) {
    using Wire = si::v1::AllocationRelease;
    entry_.Text(Wire::kPartitionNameFieldNumber, reply.partition);
    entry_.Text(Wire::kApplicationIDFieldNumber, reply.application);
    entry_.Text(Wire::kUUIDFieldNumber, reply.id);
    entry_.Integer(Wire::kTerminationTypeFieldNumber,
                   EncodeTermination(reply.termination));
    entry_.Text(Wire::kMessageFieldNumber, reply.text());
    entry_.Text(Wire::kAllocationKeyFieldNumber, reply.key);
    entry_.Text(Wire::kAllocationIDFieldNumber, reply.id);
    response_.Message(si::v1::AllocationResponse::kReleasedFieldNumber,
                      entry_.Finish());
  }

  std::string Take() && { return std::move(response_).Take(); }

 private:
  const std::string& BytesOf(const NamedResource& size) {
    const auto [known, is_new] = sizes_.try_emplace(&size);
    if (!is_new) return known->second;
    WireWriter resource;
    WireWriter pair;
    for (const auto& [type, amount] : size) {
      part_.Integer(si::v1::Quantity::kValueFieldNumber, amount);
      pair.Message(1, type);
      pair.Message(2, part_.Finish());
      resource.Message(si::v1::Resource::kResourcesFieldNumber, pair.Finish());
    }
    return known->second = std::move(resource).Take();
  }

  WireWriter response_;
  WireWriter entry_;
  WireWriter part_;
  absl::flat_hash_map<const NamedResource*, std::string> sizes_;
};

}  // namespace

std::optional<std::string> WriteDirectly(const Batch& batch) {
  if (batch.lane != Lane::kAllocations) return std::nullopt;
  DirectWriter writer(batch.replies.size());
  for (const Reply& reply : batch.replies) {
    const auto* released = std::get_if<Released>(&reply);
    if (const auto* placed = std::get_if<Placed>(&reply)) {
      writer.Add(*placed);
    } else if (released != nullptr && !released->counted_ask) {
      writer.Add(*released);
    } else {
      return std::nullopt;
    }
  }
  return std::move(writer).Take();
}

}  // namespace berth
