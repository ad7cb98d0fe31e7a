#include "rmproxy/wire/records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <tuple>
#include <type_traits>
#include <variant>

#include "absl/strings/str_format.h"
#include "core/config/properties.h"
#include "core/text.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "rmproxy/clock.h"
#include "rmproxy/wire/record_fields.h"
#include "scheduler/model/change_log.h"

namespace berth {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr uint64_t kRecordVersion = 1;
// About a millisecond of the loop's time.
constexpr size_t kCommitPartBytes = size_t{256} * 1024;

// What stands for the nanoseconds of a duration, or comes before them.
enum DurationCode : uint8_t { kEndless, kEndlessBack, kNoNanoseconds };

template <typename T>
concept HasFields = requires(T& value) { FieldsOf(value); };

template <typename T>
concept IsList = requires(T& value) { value.end(); };

class FieldWriter {
 public:
  // It overwrites `buffer`, and makes it longer as needed.
  FieldWriter(std::string& buffer,
              absl::flat_hash_map<Size, std::string>& sizes)
      : buffer_(buffer), sizes_(sizes) {}

  absl::string_view written() const { return {buffer_.data(), size_}; }

  void Write(uint64_t value) {
    constexpr size_t kLongestVarint = 10;
    uint8_t* next = Room(kLongestVarint);
    size_ += CodedOutputStream::WriteVarint64ToArray(value, next) - next;
  }
  void Write(uint32_t value) { Write(uint64_t{value}); }
  void Write(bool value) { Write(uint64_t{value}); }
  void Write(int64_t value) { Write(WireFormatLite::ZigZagEncode64(value)); }
  void Write(int32_t value) { Write(int64_t{value}); }
  void Write(double value) { Write(std::bit_cast<uint64_t>(value)); }
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void Write(Enum value) {
    Write(static_cast<uint64_t>(value));
  }

  void Write(absl::Time time) { Write(time - absl::UnixEpoch()); }
  void Write(absl::Duration duration) {
    if (duration == absl::InfiniteDuration()) return Write(kEndless);
    if (duration == -absl::InfiniteDuration()) return Write(kEndlessBack);
    const timespec parts = absl::ToTimespec(duration);
    Write(static_cast<uint64_t>(kNoNanoseconds + parts.tv_nsec));
    Write(int64_t{parts.tv_sec});
  }

  void Write(const std::string& text) {
    Write(uint64_t{text.size()});
    std::ranges::copy(text, reinterpret_cast<char*>(Room(text.size())));
    size_ += text.size();
  }

  // As a string, which is empty for null. Both ends then handle each size once.
  void Write(const Size& size) {
    std::string& bytes = sizes_[size];
    if (bytes.empty() && size != nullptr) {
      FieldWriter inner(bytes, sizes_);
      inner.Write(*size);
      bytes.resize(inner.size_);
    }
    Write(bytes);
  }

  template <typename T>
  void Write(const std::shared_ptr<T>& value) {
    Write(value != nullptr);
    if (value != nullptr) Write(*value);
  }
  template <typename T>
  void Write(const std::optional<T>& value) {
    Write(value.has_value());
    if (value.has_value()) Write(*value);
  }
  template <typename... T>
  void Write(const std::variant<T...>& value) {
    Write(uint64_t{value.index()});
    std::visit([&](const auto& one) { Write(one); }, value);
  }
  template <typename A, typename B>
  void Write(const std::pair<A, B>& pair) {
    Write(pair.first);
    Write(pair.second);
  }
  template <IsList List>
  void Write(const List& list) {
    Write(static_cast<uint64_t>(list.size()));
    for (const auto& member : list) Write(member);
  }
  template <HasFields Struct>
  void Write(const Struct& value) {
    std::apply(
        [this](const auto&... fields) {
          Write(uint64_t{sizeof...(fields)});
          (Write(fields), ...);
        },
        FieldsOf(value));
  }

 private:
  uint8_t* Room(size_t bytes) {
    if (size_ + bytes > buffer_.size())
      buffer_.resize(2 * (size_ + bytes) + 256);
    return reinterpret_cast<uint8_t*>(buffer_.data() + size_);
  }

  std::string& buffer_;
  size_t size_ = 0;
  absl::flat_hash_map<Size, std::string>& sizes_;
};

// What the records of one commit share.
struct ReadingContext {
  // Added to every time.
  absl::Duration shift;
  absl::flat_hash_map<std::string, Size> sizes;
};

// After a fault it reads zeros.
class FieldReader {
 public:
  FieldReader(absl::string_view bytes, ReadingContext& context)
      : in_(reinterpret_cast<const uint8_t*>(bytes.data()),
            static_cast<int>(bytes.size())),
        size_(bytes.size()),
        context_(context) {}

  // Null if it has read all the bytes, and they made sense.
  const char* fault() const {
    return fault_ == nullptr && left() > 0 ? kMalformed : fault_;
  }

  // A number that a later release may take further.
  uint64_t Known(uint64_t most) {
    return Bounded(most, "was written by a later release of Berth");
  }

  void Read(uint64_t& value) { value = Bounded(UINT64_MAX); }
  void Read(uint32_t& value) {
    value = static_cast<uint32_t>(Bounded(UINT32_MAX));
  }
  void Read(bool& value) { value = Bounded(1) != 0; }
  void Read(int64_t& value) {
    value = WireFormatLite::ZigZagDecode64(Bounded(UINT64_MAX));
  }
  void Read(int32_t& value) {
    value = WireFormatLite::ZigZagDecode32(
        static_cast<uint32_t>(Bounded(UINT32_MAX)));
  }
  void Read(double& value) {
    value = std::bit_cast<double>(Bounded(UINT64_MAX));
  }
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void Read(Enum& value) {
    value = static_cast<Enum>(Known(static_cast<uint64_t>(LastOf(value))));
  }

  void Read(absl::Time& time) {
    time = absl::UnixEpoch() + Get<absl::Duration>() + context_.shift;
  }
  void Read(absl::Duration& duration) {
    const auto code =
        static_cast<int64_t>(Bounded(kNoNanoseconds + 999'999'999));
    if (code < kNoNanoseconds) {
      duration = code == kEndless ? absl::InfiniteDuration()
                                  : -absl::InfiniteDuration();
    } else {
      duration = absl::Seconds(Get<int64_t>()) +
                 absl::Nanoseconds(code - kNoNanoseconds);
    }
  }

  void Read(std::string& text) {
    ReadBytes(text);
    if (!IsUtf8(text)) Fail(kMalformed);
  }

  void Read(Size& size) {
    ReadBytes(scratch_);
    if (scratch_.empty()) return;
    Size& known = context_.sizes[scratch_];
    if (known == nullptr) {
      FieldReader inner(scratch_, context_);
      known = std::make_shared<NamedResource>(inner.Get<NamedResource>());
      if (inner.fault() != nullptr) Fail(inner.fault());
    }
    size = known;
  }

  template <typename T>
  void Read(std::shared_ptr<const T>& value) {
    if (Get<bool>()) value = std::make_shared<T>(Get<T>());
  }
  template <typename T>
  void Read(std::optional<T>& value) {
    if (Get<bool>()) value = Get<T>();
  }
  template <typename A, typename B>
  void Read(std::variant<A, B>& value) {
    if (Known(1) == 0) {
      value = Get<A>();
    } else {
      value = Get<B>();
    }
  }
  template <typename A, typename B>
  void Read(std::pair<A, B>& pair) {
    Read(pair.first);
    Read(pair.second);
  }
  template <IsList List>
  void Read(List& list) {
    list.clear();
    for (uint64_t count = Bounded(left()); count > 0 && fault_ == nullptr;
         --count) {
      if constexpr (requires { typename List::mapped_type; }) {
        list.insert(list.end(), Get<std::pair<typename List::key_type,
                                              typename List::mapped_type>>());
      } else {
        list.insert(list.end(), Get<typename List::value_type>());
      }
    }
  }
  template <HasFields Struct>
  void Read(Struct& value) {
    std::apply(
        [this](auto&... fields) {
          const uint64_t count = Known(sizeof...(fields));
          uint64_t index = 0;
          ((index++ < count ? Read(fields) : void()), ...);
        },
        FieldsOf(value));
    if constexpr (std::is_same_v<Struct, QueueSettings>)
      value.policy = config::ToPolicy(value.properties);
  }

  template <typename T>
  T Get() {
    T value{};
    Read(value);
    return value;
  }

 private:
  static constexpr const char* kMalformed = "is malformed";

  size_t left() const { return size_ - in_.CurrentPosition(); }
  void Fail(const char* fault) {
    if (fault_ == nullptr) fault_ = fault;
  }
  uint64_t Bounded(uint64_t most, const char* fault = kMalformed) {
    uint64_t value = 0;
    if (!in_.ReadVarint64(&value)) Fail(kMalformed);
    if (value > most) Fail(fault);
    return fault_ == nullptr ? value : 0;
  }
  void ReadBytes(std::string& bytes) {
    if (!in_.ReadString(&bytes, static_cast<int>(Bounded(left()))))
      Fail(kMalformed);
  }

  CodedInputStream in_;
  size_t size_;
  ReadingContext& context_;
  const char* fault_ = nullptr;
  std::string scratch_;
};

// In the order of RecordRef, after the RmRecord.
auto ListsOf(PartitionCheckpoint& p) {
  return std::tie(p.own, p.queues, p.nodes, p.applications, p.allocations,
                  p.reservations, p.orphans, p.replays, p.look_ups, p.deferred);
}

// Returns what is wrong with it, or null.
const char* ReadRecord(uint64_t id, absl::string_view bytes,
                       ReadingContext& context, Checkpoint& checkpoint) {
  uint32_t checksum = 0;
  if (bytes.size() < sizeof(checksum)) return "is cut short";
  bytes.remove_suffix(sizeof(checksum));
  CodedInputStream::ReadLittleEndian32FromArray(
      reinterpret_cast<const uint8_t*>(bytes.end()), &checksum);
  if (checksum != ChecksumOfRecord(id, bytes))
    return "does not match its checksum";

  FieldReader in(bytes, context);
  in.Known(kRecordVersion);
  const uint64_t kind = in.Known(std::variant_size_v<RecordRef> - 1);
  const auto partition = in.Get<uint64_t>();
  if (kind == 0) {
    in.Read(checkpoint.rm);
  } else {
    std::apply(
        [&](auto&... lists) {
          uint64_t index = 0;
          ((++index == kind ? in.Read(lists.emplace_back()) : void()), ...);
        },
        ListsOf(checkpoint.partitions[partition]));
  }
  return in.fault() == nullptr && (kind == 0) != (id == RecordIds::kOfRm)
             ? "is of the wrong kind"
             : in.fault();
}

}  // namespace

uint32_t ChecksumOfRecord(uint64_t id, absl::string_view bytes) {
  return static_cast<uint32_t>(
      XXH3_64bits_withSeed(bytes.data(), bytes.size(), id));
}

void RecordWriter::Put(uint64_t id, uint64_t partition, RecordRef record) {
  FieldWriter out(scratch_, sizes_);
  out.Write(kRecordVersion);
  out.Write(uint64_t{record.index()});
  out.Write(partition);
  if (const auto* own = std::get_if<const RmRecord*>(&record)) {
    RmRecord stamped = **own;
    stamped.clock_steps = LastingClockSteps();
    out.Write(stamped);
  } else {
    std::visit([&](const auto* one) { out.Write(*one); }, record);
  }
  std::array<uint8_t, sizeof(uint32_t)> checksum;
  const absl::string_view bytes = out.written();
  CodedOutputStream::WriteLittleEndian32ToArray(ChecksumOfRecord(id, bytes),
                                                checksum.data());
  part_.bytes.append(bytes.data(), bytes.size())
      .append(reinterpret_cast<const char*>(checksum.data()), checksum.size());
  part_.put.push_back({.id = id, .size = bytes.size() + checksum.size()});
}

bool RecordWriter::full() const {
  return part_.wire_bytes() >= kCommitPartBytes;
}

absl::StatusOr<std::shared_ptr<Checkpoint>> ReadRecords(RawRecords records,
                                                        absl::Time now) {
  std::ranges::sort(records, {}, &RawRecords::value_type::first);
  auto checkpoint = std::make_shared<Checkpoint>();
  const RmRecord& rm = checkpoint->rm;
  ReadingContext context;
  uint64_t former = 0;
  for (auto& [id, bytes] : records) {
    const char* fault =
        std::exchange(former, id) == id
            ? "comes twice"
            : ReadRecord(id, std::exchange(bytes, {}), context, *checkpoint);
    if (fault != nullptr)
      return DamagedCheckpoint(absl::StrFormat("record %d %s", id, fault));
    // It is the first. Wall clocks are taken to agree, unless the writer's was
    // ahead.
    if (id == RecordIds::kOfRm)
      context.shift =
          std::min(rm.clock_steps - LastingClockSteps(), now - rm.written);
  }
  if (rm.records != records.size())
    return DamagedCheckpoint(
        absl::StrFormat("there are %d records, and their commit had %d",
                        records.size(), rm.records));
  if (rm.last_answered > rm.last_asked || rm.last_asked > INT64_MAX ||
      absl::AbsDuration(context.shift) == absl::InfiniteDuration())
    return DamagedCheckpoint("a number in the first record is out of range");
  SortForRestoring(*checkpoint);
  return checkpoint;
}

}  // namespace berth
