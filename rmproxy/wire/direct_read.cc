#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/limits.h"
#include "rmproxy/wire/decode.h"
#include "rmproxy/wire/entries.h"

namespace berth {
namespace {

// The fields of one message in turn. Whatever is unexpected sets `unusual`,
// which the readers of a request share, and ends them all.
class WireFields {
 public:
  WireFields(absl::string_view bytes, bool& unusual)
      : rest_(bytes), unusual_(unusual) {}

  bool Next() {
    if (rest_.empty() || unusual_) return false;
    tag_ = Varint();
    if (tag_ >= 128) unusual_ = true;
    return !unusual_;
  }
  int number() const { return static_cast<int>(tag_ >> 3); }

  // These read the value. Only Element() allows the field to come again.
  uint64_t Integer() {
    Expect(/*wire_type=*/0, /*once=*/true);
    return Varint();
  }
  absl::string_view Element() { return Delimited(/*once=*/false); }
  absl::string_view Message() { return Delimited(/*once=*/true); }
  absl::string_view Text() {
    const absl::string_view text = Message();
    char all = 0;
    for (const char byte : text) all = static_cast<char>(all | byte);
    if ((all & 0x80) != 0) unusual_ = true;
    return text;
  }
  void Refuse() { unusual_ = true; }

 private:
  void Expect(uint64_t wire_type, bool once) {
    const unsigned bit = 1U << number();
    if ((tag_ & 7) != wire_type || (once && (seen_ & bit) != 0))
      unusual_ = true;
    seen_ |= bit;
  }

  uint64_t Varint(int most_bits = 64) {
    uint64_t value = 0;
    for (int shift = 0; shift < most_bits && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 0x7FU} << shift;
      // A needless last byte is allowed in some places and not in others.
      if (byte == 0 && shift > 0) break;
      if (byte < 0x80) return value;
    }
    unusual_ = true;
    return 0;
  }

  absl::string_view Delimited(bool once) {
    Expect(/*wire_type=*/2, once);
    const uint64_t size = Varint(/*most_bits=*/28);
    if (size > rest_.size()) unusual_ = true;
    const absl::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  absl::string_view rest_;
  bool& unusual_;
  uint64_t tag_ = 0;
  unsigned seen_ = 0;
};

class DirectReader {
 public:
  std::optional<DirectRequest> Read(absl::string_view bytes) && {
    // The rmID, which qualifies partitions, may come after the entries.
    DirectRequest request;
    size_t allocations = 0;
    absl::string_view releases;
    for (WireFields fields = Open(bytes); fields.Next();) {
      using Wire = si::v1::AllocationRequest;
      switch (fields.number()) {
        case Wire::kRmIDFieldNumber:
          request.rm = std::string(fields.Text());
          break;
        case Wire::kReleasesFieldNumber:
          releases = fields.Message();
          break;
        case Wire::kAllocationsFieldNumber:
          fields.Element();
          ++allocations;
          break;
        default:
          fields.Refuse();
      }
    }
    const size_t ended = CountReleases(releases);
    if (unusual_ || allocations + ended > limits::kEntriesPerRequest)
      return std::nullopt;

    PartitionNames names(request.rm);
    AllocationUpdate update;
    update.allocations.reserve(allocations);
    update.releases.reserve(ended);
    for (WireFields fields = Open(bytes); fields.Next();) {
      const absl::string_view entry = fields.Element();
      if (fields.number() == si::v1::AllocationRequest::kAllocationsFieldNumber)
        ReadAllocation(entry, names, update.allocations.emplace_back());
    }
    for (WireFields fields = Open(releases); fields.Next();)
      ReadRelease(fields.Element(), names, update.releases.emplace_back());
    if (unusual_) return std::nullopt;

    request.decoded.bytes = bytes.size() +
                            BytesOf(update.allocations, request.rm) +
                            BytesOf(update.releases, request.rm);
    request.decoded.event = std::move(update);
    return request;
  }

 private:
  WireFields Open(absl::string_view bytes) { return {bytes, unusual_}; }

  size_t CountReleases(absl::string_view bytes) {
    size_t count = 0;
    for (WireFields fields = Open(bytes); fields.Next(); ++count) {
      if (fields.number() !=
          si::v1::AllocationReleasesRequest::kAllocationsToReleaseFieldNumber)
        fields.Refuse();
      fields.Element();
    }
    return count;
  }

  // Of a map whose values are text, or else messages.
  std::pair<absl::string_view, absl::string_view> ReadPair(
      absl::string_view bytes, bool text) {
    std::pair<absl::string_view, absl::string_view> pair;
    for (WireFields fields = Open(bytes); fields.Next();) {
      if (fields.number() == 1) {
        pair.first = fields.Text();
      } else if (fields.number() == 2) {
        pair.second = text ? fields.Text() : fields.Message();
      } else {
        fields.Refuse();
      }
    }
    return pair;
  }

  const Size& SizeOf(absl::string_view bytes) {
    if (last_size_ != nullptr && bytes == last_bytes_) return last_size_;
    Size& size = sizes_[bytes];
    if (size == nullptr)
      size = std::make_shared<NamedResource>(ReadResource(bytes));
    last_bytes_ = bytes;
    return last_size_ = size;
  }

  NamedResource ReadResource(absl::string_view bytes) {
    NamedResource named;
    for (WireFields fields = Open(bytes); fields.Next();) {
      const auto [type, quantity] = ReadPair(fields.Element(), /*text=*/false);
      uint64_t amount = 0;
      for (WireFields value = Open(quantity); value.Next();
           amount = value.Integer()) {
        if (value.number() != si::v1::Quantity::kValueFieldNumber)
          value.Refuse();
      }
      if (fields.number() != si::v1::Resource::kResourcesFieldNumber ||
          !named.emplace(type, static_cast<int64_t>(amount)).second)
        fields.Refuse();
    }
    return named;
  }

  void ReadPolicy(absl::string_view bytes, AskTraits& traits) {
    using Wire = si::v1::PreemptionPolicy;
    for (WireFields fields = Open(bytes); fields.Next();) {
      const bool self = fields.number() == Wire::kAllowPreemptSelfFieldNumber;
      if (!self && fields.number() != Wire::kAllowPreemptOtherFieldNumber)
        fields.Refuse();
      (self ? traits.allow_preempt_self : traits.allow_preempt_other) =
          fields.Integer() != 0;
    }
  }

  Tags TakeTags() {
    std::ranges::sort(tags_);
    if (std::ranges::adjacent_find(tags_, {}, [](const auto& tag) {
          return tag.first;
        }) != tags_.end())
      unusual_ = true;
    Tags tags(tags_.begin(), tags_.end());
    tags_.clear();
    return tags;
  }

  void ReadAllocation(absl::string_view bytes, PartitionNames& names,
                      AllocationEntry& entry) {
    using Wire = si::v1::Allocation;
    absl::string_view partition;
    absl::string_view size;
    absl::string_view uuid;
    absl::string_view task_group;
    for (WireFields fields = Open(bytes); fields.Next();) {
      switch (fields.number()) {
        case Wire::kAllocationKeyFieldNumber:
          Assign(entry.key, fields.Text());
          break;
        case Wire::kAllocationTagsFieldNumber:
          tags_.push_back(ReadPair(fields.Element(), /*text=*/true));
          break;
        case Wire::kUUIDFieldNumber:
          uuid = fields.Text();
          break;
        case Wire::kResourcePerAllocFieldNumber:
          size = fields.Message();
          break;
        case Wire::kPriorityFieldNumber:
          entry.traits.priority = static_cast<int32_t>(fields.Integer());
          break;
        case Wire::kNodeIDFieldNumber:
          Assign(entry.node, fields.Text());
          break;
        case Wire::kApplicationIDFieldNumber:
          Assign(entry.application, fields.Text());
          break;
        case Wire::kPartitionNameFieldNumber:
          partition = fields.Text();
          break;
        case Wire::kTaskGroupNameFieldNumber:
          task_group = fields.Text();
          break;
        case Wire::kPlaceholderFieldNumber:
          entry.traits.placeholder = fields.Integer() != 0;
          break;
        case Wire::kAllocationIDFieldNumber:
          Assign(entry.id, fields.Text());
          break;
        case Wire::kOriginatorFieldNumber:
          entry.traits.originator = fields.Integer() != 0;
          break;
        case Wire::kPreemptionPolicyFieldNumber:
          ReadPolicy(fields.Message(), entry.traits);
          break;
        default:
          fields.Refuse();
      }
    }
    entry.partition = names.Qualify(partition);
    entry.size = SizeOf(size);
    if (entry.id.empty() && !uuid.empty()) Assign(entry.id, uuid);
    if (tags_.empty() && task_group.empty()) return;
    SetDetails({.task_group = std::string(task_group), .tags = TakeTags()},
               entry);
    entry.foreign = ForeignOf(entry);
  }

  void ReadRelease(absl::string_view bytes, PartitionNames& names,
                   ReleaseEntry& entry) {
    using Wire = si::v1::AllocationRelease;
    absl::string_view partition;
    absl::string_view uuid;
    for (WireFields fields = Open(bytes); fields.Next();) {
      switch (fields.number()) {
        case Wire::kPartitionNameFieldNumber:
          partition = fields.Text();
          break;
        case Wire::kApplicationIDFieldNumber:
          Assign(entry.application, fields.Text());
          break;
        case Wire::kUUIDFieldNumber:
          uuid = fields.Text();
          break;
        case Wire::kTerminationTypeFieldNumber:
          entry.termination =
              DecodeTermination(static_cast<int>(fields.Integer()));
          break;
        case Wire::kMessageFieldNumber:
          fields.Text();
          break;
        case Wire::kAllocationKeyFieldNumber:
          Assign(entry.key, fields.Text());
          break;
        case Wire::kAllocationIDFieldNumber:
          Assign(entry.id, fields.Text());
          break;
        default:
          fields.Refuse();
      }
    }
    entry.partition = names.Qualify(partition);
    if (entry.id.empty() && !uuid.empty()) Assign(entry.id, uuid);
  }

  static void Assign(std::string& into, absl::string_view text) {
    into.append(text.data(), text.size());
  }

  bool unusual_ = false;
  // By their bytes, which the entries of one size mostly share.
  absl::flat_hash_map<absl::string_view, Size> sizes_;
  absl::string_view last_bytes_;
  Size last_size_;
  std::vector<std::pair<absl::string_view, absl::string_view>> tags_;
};

}  // namespace

std::optional<DirectRequest> ReadDirectly(absl::string_view bytes) {
  return DirectReader().Read(bytes);
}

}  // namespace berth
