// What the client in shims/ never does, on bare gRPC streams.
#include <memory>
#include <string>

#include "si-proto/si.grpc.pb.h"
#include "tests/e2e/bare_stream.h"
#include "tests/e2e/fixture.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class StreamsTest : public EndToEndTest {
 protected:
  void SetUp() override {
    Serve();
    channel_ = NewChannel(server_.grpc);
    Register("rm");
  }

  void Register(const std::string& rm) {
    si::v1::RegisterResourceManagerRequest request;
    request.set_rmid(rm);
    request.set_config(kTwoQueues);
    grpc::ClientContext context;
    si::v1::RegisterResourceManagerResponse response;
    ASSERT_TRUE(si::v1::Scheduler::NewStub(channel_)
                    ->RegisterResourceManager(&context, request, &response)
                    .ok());
  }

  // Sends on a stream of its own, and returns all that comes before it ends.
  template <typename Stream>
  Lines Exchange(const char* method, const std::string& entries) {
    Stream stream(*channel_, method);
    stream.Send(entries);
    stream.HalfClose();
    Lines lines = stream.ReadToEnd();
    EXPECT_EQ(stream.Finish().error_code(), grpc::OK);
    return lines;
  }

  std::string CallWithBytes(const char* method, const std::string& request) {
    ByteStream stream(*channel_, method);
    stream.Write(Bytes(request));
    stream.HalfClose();
    grpc::Slice slice;
    EXPECT_TRUE(stream.Read().DumpToSingleSlice(&slice).ok());
    return {slice.begin(), slice.end()};
  }

  std::shared_ptr<grpc::Channel> channel_;
};

TEST_F(StreamsTest, ResponsesWaitInOrderWhileNoStreamOfTheirKindIsOpen) {
  Exchange<ApplicationStream>(kApplications, NewApp("app"));
  EXPECT_THAT(Exchange<AllocationStream>(kAllocations, Ask("app", "task", 1)),
              IsEmpty());
  Exchange<NodeStream>(kNodes, NewNode("node", 1));
  Exchange<NodeStream>(kNodes, "nodes { nodeID: 'node' action: DECOMISSION }");

  EXPECT_THAT(
      Exchange<AllocationStream>(kAllocations, ""),
      ElementsAre("new app/task on node", "released app/task STOPPED_BY_RM"));
  EXPECT_THAT(
      Exchange<ApplicationStream>(kApplications, ""),
      ElementsAre("app is Accepted", "app is Running", "app is Completing"));
}

TEST_F(StreamsTest, NewerStreamTakesOverAndTheOlderIsAborted) {
  NodeStream older(*channel_, kNodes);
  older.Send(NewNode("first", 1));
  EXPECT_THAT(older.ReadLines(1), ElementsAre("accepted first"));

  NodeStream newer(*channel_, kNodes);
  newer.Send(NewNode("second", 1));
  EXPECT_THAT(newer.ReadLines(1), ElementsAre("accepted second"));
  EXPECT_THAT(older.ReadToEnd(), IsEmpty());
  EXPECT_EQ(older.Finish().error_code(), grpc::ABORTED);
}

TEST_F(StreamsTest, DroppedStreamLosesNoState) {
  {
    NodeStream dropped(*channel_, kNodes);
    dropped.Send(NewNode("node", 1));
    EXPECT_THAT(dropped.ReadLines(1), ElementsAre("accepted node"));
  }
  EXPECT_THAT(Exchange<NodeStream>(kNodes, NewNode("node", 1)),
              ElementsAre(testing::StartsWith("rejected node: ")));
}

TEST_F(StreamsTest, RegisteringAgainKeepsStreamsAndDropsWhatWasUndelivered) {
  NodeStream nodes(*channel_, kNodes);
  nodes.Send(NewNode("node", 1));
  EXPECT_THAT(nodes.ReadLines(1), ElementsAre("accepted node"));
  Exchange<ApplicationStream>(kApplications, NewApp("app"));
  // The two changes of state now wait for an application stream.
  EXPECT_THAT(Exchange<AllocationStream>(kAllocations, Ask("app", "task", 1)),
              ElementsAre("new app/task on node"));

  Register("rm");
  nodes.Send(NewNode("node", 1));
  EXPECT_THAT(nodes.ReadLines(1), ElementsAre("accepted node"));
  EXPECT_THAT(Exchange<ApplicationStream>(kApplications, NewApp("app")),
              ElementsAre("accepted app"));
}

TEST_F(StreamsTest, UnregisteredRmIdEndsTheStream) {
  AllocationStream stream(*channel_, kAllocations);
  stream.Send("", "stranger");
  EXPECT_THAT(stream.ReadToEnd(), IsEmpty());
  const grpc::Status status = stream.Finish();
  EXPECT_EQ(status.error_code(), grpc::FAILED_PRECONDITION);
  EXPECT_THAT(status.error_message(), HasSubstr("stranger"));
}

TEST_F(StreamsTest, ChangeOfRmIdEndsTheStreamAndAppliesNothing) {
  Register("other");
  NodeStream stream(*channel_, kNodes);
  stream.Send("");
  stream.Send(NewNode("node", 1), "other");
  EXPECT_THAT(stream.ReadToEnd(), IsEmpty());
  EXPECT_EQ(stream.Finish().error_code(), grpc::FAILED_PRECONDITION);

  const auto partitions = Get("/ws/v1/partitions").List();
  ASSERT_EQ(partitions.size(), 2);
  for (const JsonView& partition : partitions) {
    EXPECT_EQ(partition["totalNodes"].Number(), 0);
  }
}

TEST_F(StreamsTest, UndecodableRequestEndsOnlyItsStream) {
  ByteStream stream(*channel_, kNodes);
  stream.Write(Bytes("\x0a\x7f cut short"));
  const grpc::Status status = stream.Finish();
  EXPECT_EQ(status.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(status.error_message(), HasSubstr("NodeRequest"));
  EXPECT_THAT(Exchange<NodeStream>(kNodes, NewNode("node", 1)),
              ElementsAre("accepted node"));
}

// gRPC installs no C++ for these two schemas, so their bytes are spelled out.
TEST_F(StreamsTest, HealthServiceSaysServing) {
  constexpr char kCheck[] = "/grpc.health.v1.Health/Check";
  constexpr char kServing[] = "\x08\x01";
  EXPECT_EQ(CallWithBytes(kCheck, ""), kServing);
  EXPECT_EQ(CallWithBytes(kCheck, "\x0a\x0fsi.v1.Scheduler"), kServing);
}

TEST_F(StreamsTest, ReflectionListsAndDescribesTheScheduler) {
  constexpr char kInfo[] =
      "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
  // list_services, then file_containing_symbol.
  EXPECT_THAT(CallWithBytes(kInfo, "\x3a\x01*"), HasSubstr("si.v1.Scheduler"));
  EXPECT_THAT(CallWithBytes(kInfo, "\x22\x0fsi.v1.Scheduler"),
              HasSubstr("UpdateAllocation"));
}

}  // namespace
}  // namespace berth
