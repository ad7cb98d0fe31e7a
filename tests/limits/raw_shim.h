#ifndef BERTH_TESTS_LIMITS_RAW_SHIM_H_
#define BERTH_TESTS_LIMITS_RAW_SHIM_H_

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "rmproxy/outbox.h"
#include "tests/e2e/bare_stream.h"
#include "tests/e2e/fixture.h"
#include "tests/limits/memory.h"

// Requests are built as bytes, since protobuf merges messages that are joined:
// a million entries are then one entry, repeated.
namespace berth {

// Entries in text format, as those of a request of that lane.
std::string Encoded(Lane lane, const std::string& entries);
std::string Times(size_t count, const std::string& bytes);
// A field that holds text or a message.
std::string Field(int number, const std::string& bytes);
// `message` with a field that no schema has, to make it that long.
std::string Padded(std::string message, size_t bytes);

enum class Wire { kStreams, kSession };
inline constexpr char kSession[] = "/berth.v1.Shim/Session";

// A shim that checks nothing, and reads only when it is told to.
class RawShim {
 public:
  // Registers.
  RawShim(std::shared_ptr<grpc::Channel> channel, Wire wire,
          std::string rm = "raw");

  // The message that carries a request with these entries.
  std::string Wrap(Lane lane, const std::string& entries) const;
  // Waits while Berth does not read. Returns false once the stream has ended.
  bool Write(Lane lane, const std::string& message);
  bool Send(Lane lane, const std::string& entries) {
    return Write(lane, Wrap(lane, entries));
  }

  // At least `count` lines of that lane, unless the stream ends.
  Lines Read(Lane lane, size_t count);
  // Drops what is left to read.
  grpc::Status Finish(Lane lane);
  // Any thread may call this.
  void Cancel();

 private:
  ByteStream& StreamOf(Lane lane);

  const Wire wire_;
  const std::string rm_;
  std::shared_ptr<grpc::Channel> channel_;
  std::array<std::unique_ptr<ByteStream>, 3> streams_;
  absl::Time last_write_;
};

// A real server under a cap, with an RM that behaves.
class CappedServerTest : public EndToEndTest {
 protected:
  // The server may grow by that many MiB.
  void ServeWithin(size_t mebibytes, const LocalServerOptions& options = {});
  void AwaitServerAtRest() const { AwaitRest(server_.process->pid()); }
  // Has one more ask of the RM `calm` placed.
  void ExpectCalmRmIsServed();

 private:
  std::optional<ResourceCap> cap_;
  TestShim* calm_ = nullptr;
  int calm_asks_ = 0;
};

class BothWiresTest : public CappedServerTest,
                      public ::testing::WithParamInterface<Wire> {};

inline std::string NameOfWire(const ::testing::TestParamInfo<Wire>& wire) {
  return wire.param == Wire::kStreams ? "streams" : "session";
}

}  // namespace berth

#endif  // BERTH_TESTS_LIMITS_RAW_SHIM_H_
