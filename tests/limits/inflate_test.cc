// Compressed gRPC messages.
#include <unistd.h>
#include <zlib.h>

#include <deque>
#include <optional>
#include <random>
#include <span>
#include <string>

#include "core/limits.h"
#include "rmproxy/grpc/bounded_inflate.h"
#include "tests/limits/raw_shim.h"

namespace berth {
namespace {

class Slices {
 public:
  Slices() { grpc_slice_buffer_init(&buffer_); }
  Slices(const Slices&) = delete;
  ~Slices() { grpc_slice_buffer_destroy(&buffer_); }

  // Takes `deflated` in pieces of that size. Returns whether it was sound.
  bool Inflate(const std::string& deflated, size_t piece = 4096) {
    Slices input;
    for (size_t at = 0; at < deflated.size(); at += piece) {
      grpc_slice_buffer_add_indexed(
          &input.buffer_,
          grpc_slice_from_copied_buffer(&deflated[at],
                                        std::min(piece, deflated.size() - at)));
    }
    return grpc_msg_decompress(GRPC_COMPRESS_DEFLATE, &input.buffer_,
                               &buffer_) == 1;
  }

  size_t size() const { return buffer_.length; }
  std::string Text() const {
    std::string text;
    for (const grpc_slice& slice : std::span(buffer_.slices, buffer_.count))
      text.append(GRPC_SLICE_START_PTR(slice), GRPC_SLICE_END_PTR(slice));
    return text;
  }

 private:
  grpc_slice_buffer buffer_;
};

std::string Deflated(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string bytes(size, '\0');
  EXPECT_EQ(
      compress(reinterpret_cast<Bytef*>(bytes.data()), &size,
               reinterpret_cast<const Bytef*>(plain.data()), plain.size()),
      Z_OK);
  return bytes.substr(0, size);
}

TEST(InflateTest, GivesTheMessageBackHoweverItIsCut) {
  std::mt19937 random(1);
  for (const size_t size : {0, 1, 1023, 1024, 1025, 2048, 300'000}) {
    for (const size_t letters : {1, 26}) {
      std::string plain(size, 'a');
      for (char& letter : plain)
        letter = static_cast<char>('a' + random() % letters);
      for (const size_t piece : {1, 7, 4096}) {
        Slices output;
        ASSERT_TRUE(output.Inflate(Deflated(plain), piece));
        EXPECT_TRUE(output.Text() == plain)
            << size << " in pieces of " << piece;
      }
    }
  }
}

TEST(InflateTest, RefusesWhatIsCutShortDamagedOrFollowedByMore) {
  const std::string good = Deflated(std::string(5000, 'a'));
  for (const std::string& bad :
       {good.substr(0, good.size() - 1), "x" + good, good + "x"}) {
    Slices output;
    EXPECT_FALSE(output.Inflate(bad));
    EXPECT_EQ(output.size(), 0);
  }
}

TEST(InflateTest, MessagesThatAreHeldTogetherMayHaveAGibibyte) {
  constexpr size_t kBytes = 63 * limits::kMiB;
  const std::string deflated = Deflated(std::string(kBytes, 'a'));
  const ResourceCap cap(getpid(), 1300 * limits::kMiB);
  std::deque<Slices> held;
  const auto hold_one_more = [&] {
    EXPECT_TRUE(held.emplace_back().Inflate(deflated));
    return held.back().size();
  };
  for (int i = 0; i < 16; ++i) ASSERT_EQ(hold_one_more(), kBytes);
  EXPECT_GT(hold_one_more(), limits::kGrpcRequestBytes);
  held.pop_front();
  EXPECT_EQ(hold_one_more(), kBytes);
}

// Not on a session, which would take the time spent compressing for silence.
TEST_F(CappedServerTest, CompressedRequestIsInflatedOnlyUpTo64MiB) {
  ServeWithin(300);
  for (const auto algorithm : {GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE}) {
    RawShim shim(NewChannel(server_.grpc, algorithm), Wire::kStreams);
    const std::string request =
        shim.Wrap(Lane::kNodes, Encoded(Lane::kNodes, NewNode("at", 1)));
    shim.Write(Lane::kNodes, Padded(request, 64 * limits::kMiB));
    EXPECT_THAT(shim.Read(Lane::kNodes, 1),
                testing::ElementsAre("accepted at"));

    shim.Write(Lane::kNodes, Padded(request, 400 * limits::kMiB));
    const grpc::Status status = shim.Finish(Lane::kNodes);
    EXPECT_EQ(status.error_code(), grpc::RESOURCE_EXHAUSTED);
    EXPECT_THAT(status.error_message(), testing::HasSubstr("67108864"));
  }
  ExpectCalmRmIsServed();
}

}  // namespace

}  // namespace berth
