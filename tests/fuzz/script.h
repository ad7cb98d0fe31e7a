#ifndef BERTH_TESTS_FUZZ_SCRIPT_H_
#define BERTH_TESTS_FUZZ_SCRIPT_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "absl/strings/string_view.h"
#include "si-proto/si.pb.h"

namespace berth::fuzz {

// Turns bytes into the parts of requests. Any bytes give mostly sensible ones,
// on so few names that they meet, and now and then an extreme.

// Each step of a script has this many bytes, so that changing one step leaves
// the others as they were.
inline constexpr size_t kStepBytes = 16;

// The choices of one step. Each takes a byte, and is the first once they have
// run out.
class Choices {
 public:
  explicit Choices(absl::string_view bytes) : bytes_(bytes) {}

  // Below `count`, which is at most 256.
  size_t Below(size_t count) { return Byte() % count; }

  template <typename T>
  T Of(std::initializer_list<T> options) {
    return options.begin()[Below(options.size())];
  }

  // One of `odd` once in eight times.
  template <typename T>
  T Mostly(std::initializer_list<T> usual, std::initializer_list<T> odd) {
    const size_t byte = Byte();
    const std::initializer_list<T> options = byte < 224 ? usual : odd;
    return options.begin()[byte % options.size()];
  }

  absl::string_view rest() const { return bytes_; }

 private:
  size_t Byte() {
    if (bytes_.empty()) return 0;
    const auto byte = static_cast<unsigned char>(bytes_.front());
    bytes_.remove_prefix(1);
    return byte;
  }

  absl::string_view bytes_;
};

// The applications `a` and `b` are in queues that lend to one another, and `g`
// and `h` are gangs. The nodes `n1` and `n2` hold 4 cores each.
si::v1::ApplicationRequest FirstApplications();
si::v1::NodeRequest FirstNodes();

void AddNode(Choices& choices, si::v1::NodeRequest& request);
void AddApplication(Choices& choices, si::v1::ApplicationRequest& request);
void RemoveApplication(Choices& choices, si::v1::ApplicationRequest& request);
// An ask or, `on_node`, a replay.
void AddAllocation(Choices& choices, bool on_node,
                   si::v1::AllocationRequest& request);
void AddCountedAsk(Choices& choices, si::v1::AllocationRequest& request);
// All the placeholders of a gang, or one of its real members.
void AddGangMembers(Choices& choices, si::v1::AllocationRequest& request);
void AddRelease(Choices& choices, si::v1::AllocationRequest& request);

// A queues.yaml that changes in one place at a time, and may become invalid.
class QueuesFile {
 public:
  void Change(Choices& choices);
  std::string Text() const;

 private:
  struct Queue {
    bool present = true;
    const char* guaranteed = "vcore: 3";
    const char* max = "";
    const char* property = "";
    const char* other = "";
  };

  std::string QueueText(size_t index, const char* name,
                        const std::string& children) const;

  // root.a, root.p, root.p.b and root.p.c.
  std::array<Queue, 4> queues_ = {
      {{}, {.guaranteed = ""}, {}, {.guaranteed = ""}}};
  const char* node_order_ = "";
  const char* partition_ = "default";
};

}  // namespace berth::fuzz

#endif  // BERTH_TESTS_FUZZ_SCRIPT_H_
