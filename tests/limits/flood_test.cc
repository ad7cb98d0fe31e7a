// Shims that flood the real server, or never read. The cap on the server's
// memory is an assertion of each test, and often the main one.
#include <atomic>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/limits.h"
#include "tests/limits/raw_shim.h"

namespace berth {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Writes one message over and over, for as long as it lives.
class Flood {
 public:
  Flood(RawShim& shim, Lane lane, std::string message)
      : shim_(shim), writer_([this, lane, message = std::move(message)] {
          while (shim_.Write(lane, message)) ++messages_;
          ended_ = true;
        }) {}
  ~Flood() { shim_.Cancel(); }

  void AwaitMessages(size_t count) const {
    while (messages_ < count && !ended_) absl::SleepFor(absl::Milliseconds(1));
  }
  size_t messages() const { return messages_; }
  bool ended() const { return ended_; }

 private:
  RawShim& shim_;
  std::atomic<size_t> messages_ = 0;
  std::atomic<bool> ended_ = false;
  std::jthread writer_;
};

// 1 MiB of entries that are rejected with their long ids.
std::string Rejects(Lane lane) {
  const std::string id(64 * limits::kKiB, 'x');
  return Times(16,
               Encoded(lane, lane == Lane::kAllocations    ? Ask("app", id, 1)
                             : lane == Lane::kApplications ? NewApp(id)
                                                           : NewNode(id, 1)));
}

TEST_P(BothWiresTest, ShimThatNeverReadsIsNoLongerRead) {
  ServeWithin(400);
  for (const Lane lane :
       {Lane::kAllocations, Lane::kApplications, Lane::kNodes}) {
    RawShim shim(NewChannel(server_.grpc), GetParam());
    const Flood flood(shim, lane, shim.Wrap(lane, Rejects(lane)));
    flood.AwaitMessages(32);
    AwaitServerAtRest();
    ExpectCalmRmIsServed();
    EXPECT_FALSE(flood.ended());
    // The inbox and the outbox, and what gRPC and the kernel hold both ways.
    EXPECT_LT(flood.messages(), 256);
  }
}

TEST_P(BothWiresTest, FloodOfLargeOrEmptyMessagesHoldsUpNoOtherRm) {
  ServeWithin(300);
  // Releasing what is not there has no answer.
  const std::string release =
      Encoded(Lane::kAllocations, Release("app", "task"));
  RawShim large(NewChannel(server_.grpc), GetParam(), "large");
  RawShim empty(NewChannel(server_.grpc), GetParam(), "empty");
  const Flood of_large(large, Lane::kAllocations,
                       large.Wrap(Lane::kAllocations, Times(50'000, release)));
  const Flood of_empty(
      empty, Lane::kNodes,
      GetParam() == Wire::kSession ? "" : empty.Wrap(Lane::kNodes, ""));
  for (size_t i = 1; i <= 20; ++i) {
    of_large.AwaitMessages(kSanitized ? i : 2 * i);
    of_empty.AwaitMessages(100 * i);
    ExpectCalmRmIsServed();
  }
  EXPECT_FALSE(of_large.ended());
  EXPECT_FALSE(of_empty.ended());
}

TEST_P(BothWiresTest, LongRmIdIsNotCopiedForEachEntryOrRequest) {
  ServeWithin(200);
  RawShim shim(NewChannel(server_.grpc), GetParam(),
               std::string(limits::kNameBytes, 'r'));
  const Lane lane = Lane::kApplications;
  shim.Send(lane, Times(30'000, Encoded(lane, "remove {}")));
  if (GetParam() == Wire::kSession)
    shim.Write(lane, Times(30'000, shim.Wrap(lane, "")));
  shim.Send(lane, Encoded(lane, NewApp("app")));
  EXPECT_THAT(shim.Read(lane, 1), ElementsAre("accepted app"));
}

TEST_P(BothWiresTest, OneDecisionWithGigabytesOfAnswersEndsTheRegistration) {
  ServeWithin(1100);
  RawShim shim(NewChannel(server_.grpc), GetParam());
  const std::string node(limits::kNameBytes, 'n');
  shim.Send(Lane::kNodes, Encoded(Lane::kNodes, NewNode(node, 40'000)));
  ASSERT_EQ(shim.Read(Lane::kNodes, 1).size(), 1);
  std::string gang = NewApp("app");
  gang.insert(gang.find('{') + 1, " placeholderAsk " + Cores(40'000));
  shim.Send(Lane::kApplications, Encoded(Lane::kApplications, gang));
  ASSERT_THAT(shim.Read(Lane::kApplications, 1), ElementsAre("accepted app"));

  // Each placement names the node: 1.3 GB in all.
  shim.Send(
      Lane::kAllocations,
      Encoded(
          Lane::kAllocations,
          "asks { applicationID: 'app' allocationKey: 'all' taskGroupName: 'g' "
          "placeholder: true maxAllocations: 40000 resourceAsk " +
              Cores(1) + "}"));
  const grpc::Status status = shim.Finish(Lane::kAllocations);
  EXPECT_EQ(status.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(status.error_message(), HasSubstr("limit of 512 MiB"));
  ExpectCalmRmIsServed();
}

TEST_F(CappedServerTest, ReloadsOfOneMessageAreNotAllReadAhead) {
  ServeWithin(500);
  RawShim shim(NewChannel(server_.grpc), Wire::kSession);
  for (int i = 0; i < 56; ++i) shim.Send(Lane::kNodes, Rejects(Lane::kNodes));
  AwaitServerAtRest();
  // 40 KB, which are 30 MB once each queue has inherited the property.
  std::string queues = absl::StrCat(
      "partitions: [{name: default, queues: [{name: root, properties: {p: ",
      std::string(30'000, 'p'), "}, queues: [");
  for (int i = 0; i < 1000; ++i) absl::StrAppend(&queues, "{name: q", i, "},");
  si::v1::UpdateConfigurationRequest reload;
  reload.set_config(queues + "]}]}]");
  shim.Write(
      Lane::kNodes,
      Times(40, Field(1, Field(5, reload.SerializeAsString()))) +
          shim.Wrap(Lane::kNodes, Encoded(Lane::kNodes, NewNode("last", 1))));
  AwaitServerAtRest();
  ExpectCalmRmIsServed();
  EXPECT_EQ(shim.Read(Lane::kNodes, 56 * 16 + 1).back(), "accepted last");
}

TEST_F(CappedServerTest, IdleStreamsOfAllRmsMayShareAConnection) {
  ServeWithin(200);
  const std::shared_ptr<grpc::Channel> channel = NewChannel(server_.grpc);
  std::deque<ByteStream> calls;
  while (calls.size() < 3 * limits::kResourceManagers)
    calls.emplace_back(*channel, kNodes);
  AwaitServerAtRest();
  ExpectCalmRmIsServed();
  for (ByteStream& call : calls) {
    call.HalfClose();
    ASSERT_EQ(call.Finish().error_message(), "");
  }
}

TEST_F(CappedServerTest, TokensOfReplaysDoNotPileUpBeforeTheStore) {
  ServeWithin(200, {.arguments = {"--settings",
                                  WriteFile("settings.yaml",
                                            "pools: [{name: p, quota: 1}]")}});
  RawShim shim(NewChannel(server_.grpc), Wire::kSession);
  shim.Send(Lane::kApplications, Encoded(Lane::kApplications, NewApp("app")));
  // What a node brings along is not echoed, nor is a release that confirms.
  std::string node = NewNode("node", 1000);
  for (int i = 0; i < 500; ++i) {
    node.insert(
        node.rfind('}'),
        absl::StrCat(
            " existingAllocations { applicationID: 'app' allocationKey: '", i,
            "' resourcePerAlloc ", Cores(1),
            " allocationTags { key: 'berth.io/pool' value: 'p' } }"));
  }
  const Flood flood(
      shim, Lane::kNodes,
      shim.Wrap(Lane::kNodes, Encoded(Lane::kNodes, node)) +
          shim.Wrap(Lane::kAllocations,
                    Encoded(Lane::kAllocations,
                            "releases { allocationsToRelease { applicationID: "
                            "'app' terminationType: TIMEOUT } }")) +
          shim.Wrap(Lane::kNodes,
                    Encoded(Lane::kNodes, NewNode("node", 1, "DECOMISSION"))));
  for (int i = 0; i < 20; ++i) {
    absl::SleepFor(absl::Milliseconds(100));
    ExpectCalmRmIsServed();
  }
  EXPECT_FALSE(flood.ended());
}

}  // namespace
}  // namespace berth
