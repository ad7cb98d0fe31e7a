// berth.v1.Shim/Session as a shim without a client library sees it.

#include <gmock/gmock.h>
#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <thread>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "rmproxy/grpc/grpc_server.h"
#include "rmproxy/rm_proxy.h"
#include "si-proto/shim.grpc.pb.h"
#include "si-proto/si.grpc.pb.h"
#include "tests/shim/test_shim.h"

namespace berth {
namespace {

class RawSession {
 public:
  explicit RawSession(const std::shared_ptr<grpc::Channel>& channel)
      : stub_(channel) {
    context_.set_deadline(std::chrono::system_clock::now() +
                          std::chrono::seconds(60));
    stream_ = stub_.Session(&context_);
  }
  ~RawSession() { context_.TryCancel(); }

  // One message, with these requests in text format.
  void Send(const Lines& requests) {
    v1::SessionRequest message;
    for (const std::string& request : requests)
      ParseText(request, *message.add_requests());
    stream_->Write(message);
  }
  void Open(const std::string& more = "") {
    Send({absl::StrCat("open { registration { rmID: 'rm' config: '",
                       absl::CEscape(kTwoQueues), "' } ", more, " }")});
  }
  // With a field that no schema has, which takes Berth a while to skip.
  bool PingSlowly() {
    v1::SessionRequest message;
    auto& unknown =
        *v1::SessionRequest::GetReflection()->MutableUnknownFields(&message);
    for (int i = 0; i < 20'000; ++i) unknown.AddVarint(15, 0);
    return stream_->Write(message);
  }
  void HalfClose() { stream_->WritesDone(); }

  // The next of this kind, or an empty one once the stream has ended.
  v1::Notice Next(v1::Notice::KindCase kind) {
    for (v1::SessionResponse response;;) {
      while (!notices_.empty()) {
        v1::Notice notice = notices_.front();
        notices_.pop_front();
        if (notice.kind_case() == kind) return notice;
      }
      if (!stream_->Read(&response)) return {};
      if (response.notices().empty()) ++pings;
      notices_.assign(response.notices().begin(), response.notices().end());
    }
  }
  grpc::Status Finish() {
    Next(v1::Notice::KIND_NOT_SET);
    return stream_->Finish();
  }

  int pings = 0;

 private:
  v1::Shim::Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<
      grpc::ClientReaderWriter<v1::SessionRequest, v1::SessionResponse>>
      stream_;
  std::deque<v1::Notice> notices_;
};

class SessionTest : public testing::Test {
 protected:
  // Never undone: after a write that had to wait, gRPC takes 10 s to shut down.
  static void SetUpTestSuite() { grpc_init(); }

  static Lines OneTask() {
    return {"nodes {" + NewNode("node", 1) + "}",
            "applications {" + NewApp("app") + "}",
            "allocations {" + Ask("app", "task", 1) + "}"};
  }

  RmProxy proxy_;
  std::unique_ptr<GrpcServer> server_ =
      GrpcServer::Start(proxy_, "127.0.0.1:0").value();
  std::shared_ptr<grpc::Channel> channel_ = grpc::CreateChannel(
      server_->address(), grpc::InsecureChannelCredentials());
  RawSession session_{channel_};
};

TEST_F(SessionTest, NoticesKeepOneOrderAndSayWhichRequestsTheyFollow) {
  session_.Open();
  session_.Send(OneTask());
  session_.Send({"configuration { config: 'partitions: 7' }"});
  EXPECT_TRUE(session_.Next(v1::Notice::kOpened).has_opened());
  EXPECT_EQ(session_.Next(v1::Notice::kNodes).handled(), 1);
  EXPECT_EQ(session_.Next(v1::Notice::kApplications).handled(), 2);
  const v1::Notice reload = session_.Next(v1::Notice::kConfigured);
  EXPECT_EQ(reload.handled(), 4);
  EXPECT_EQ(reload.configured().code(), grpc::StatusCode::INVALID_ARGUMENT);
}

TEST_F(SessionTest, RejectionOfAnEntryThatHasWaitedNamesItsRequest) {
  session_.Open();
  session_.Send(
      {"allocations { allocations { partitionName: '[rm]default' "
       "applicationID: 'app' allocationKey: 'k' UUID: 'u' nodeID: 'node' "
       "resourcePerAlloc " +
           Cores(1) + "} }",
       "nodes { nodes { nodeID: 'node' action: DECOMISSION } }"});
  const v1::Notice notice = session_.Next(v1::Notice::kAllocations);
  EXPECT_EQ(notice.handled(), 2);
  ASSERT_EQ(notice.origins_size(), 1);
  EXPECT_EQ(notice.origins(0).ShortDebugString(),
            R"(request: 1 partition: "[rm]default" id: "u")");
}

TEST_F(SessionTest, HalfCloseEndsItAfterTheAnswers) {
  session_.Open();
  session_.Send(OneTask());
  session_.HalfClose();
  EXPECT_THAT(LinesOf(session_.Next(v1::Notice::kAllocations).allocations()),
              testing::ElementsAre("new app/task on node"));
  EXPECT_TRUE(session_.Finish().ok());
}

TEST_F(SessionTest, AllocationThatIsTakenBackIsProposedAgain) {
  session_.Open("predicates: true");
  session_.Send(OneTask());
  EXPECT_EQ(session_.Next(v1::Notice::kProposal).proposal().id(), 1);
  session_.Send({"answers { answers { id: 1 } }",
                 "take_back { allocations { applicationID: 'app' "
                 "allocationKey: 'task' } }"});
  const v1::Notice again = session_.Next(v1::Notice::kProposal);
  EXPECT_EQ(again.handled(), 4);
  EXPECT_EQ(again.proposal().members(0).allocationkey(), "task");
}

TEST_F(SessionTest, BreachOfTheProtocolEndsItWithTheCause) {
  for (const auto& [request, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {"answers { answers { id: 1 } }", "none is due"},
           {"nodes { rmID: 'other' }", "belongs to rmID"},
           {"open {}", "open already"},
           {"", "empty"}}) {
    RawSession session(channel_);
    session.Open();
    session.Send({request});
    EXPECT_THAT(session.Finish().error_message(), testing::HasSubstr(cause));
  }
  session_.Send(OneTask());
  EXPECT_THAT(session_.Finish().error_message(),
              testing::HasSubstr("must be `open`"));
}

TEST_F(SessionTest, NewSessionAbortsOlderSessionsAndStreams) {
  si::v1::Scheduler::Stub stub(channel_);
  grpc::ClientContext registering;
  si::v1::RegisterResourceManagerResponse registered;
  ASSERT_TRUE(
      stub.RegisterResourceManager(
              &registering,
              MakeRequest<si::v1::RegisterResourceManagerRequest>("rm", ""),
              &registered)
          .ok());
  grpc::ClientContext context;
  const auto stream = stub.UpdateNode(&context);
  stream->Write(MakeRequest<si::v1::NodeRequest>("rm", NewNode("node", 1)));
  si::v1::NodeResponse accepted;
  ASSERT_TRUE(stream->Read(&accepted));

  session_.Open();
  EXPECT_EQ(stream->Finish().error_code(), grpc::StatusCode::ABORTED);
  RawSession newer(channel_);
  newer.Open();
  EXPECT_EQ(session_.Finish().error_code(), grpc::StatusCode::ABORTED);
}

TEST_F(SessionTest, RefusedOrOvertakenOpenChangesNothing) {
  session_.Open("incarnation: 'x' attempt: 2");
  ASSERT_TRUE(session_.Next(v1::Notice::kOpened).has_opened());
  RawSession late(channel_);
  late.Open("incarnation: 'x' attempt: 1");
  EXPECT_EQ(late.Finish().error_code(), grpc::StatusCode::FAILED_PRECONDITION);
  RawSession invalid(channel_);
  invalid.Send(
      {"open { registration { rmID: 'rm' config: 'partitions: 7' } }"});
  EXPECT_EQ(invalid.Finish().error_code(), grpc::StatusCode::INVALID_ARGUMENT);

  session_.Send(OneTask());
  EXPECT_TRUE(session_.Next(v1::Notice::kAllocations).has_allocations());
}

TEST_F(SessionTest, MessageThatOutgrowsTheBuffersOfGrpcIsCutOff) {
  const auto server = GrpcServer::Start(proxy_, "127.0.0.1:0",
                                        {.buffer_bytes = 4 * limits::kMiB})
                          .value();
  v1::Shim::Stub stub(grpc::CreateChannel(server->address(),
                                          grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  const auto stream = stub.Session(&context);
  v1::SessionRequest message;
  message.add_requests()->mutable_open()->mutable_incarnation()->resize(
      60 * limits::kMiB, 'x');
  stream->Write(message);
  EXPECT_EQ(stream->Finish().error_code(),
            grpc::StatusCode::RESOURCE_EXHAUSTED);
}

TEST_F(SessionTest, BerthPingsAndTakesSilenceForABreak) {
  RawSession unopened(channel_);
  // The limit is likely to fall while one of their pings is being read.
  std::vector<std::jthread> pingers(4);
  for (std::jthread& pinger : pingers) {
    pinger = std::jthread([&] {
      RawSession pinging(channel_);
      std::this_thread::sleep_for(std::chrono::milliseconds(9700));
      while (pinging.PingSlowly()) {
      }
      EXPECT_THAT(pinging.Finish().error_message(),
                  testing::HasSubstr("no `open`"));
    });
  }
  session_.Open();
  EXPECT_EQ(session_.Finish().error_code(), grpc::StatusCode::UNAVAILABLE);
  EXPECT_GT(session_.pings, 0);
  EXPECT_EQ(unopened.Finish().error_code(),
            grpc::StatusCode::DEADLINE_EXCEEDED);
}

}  // namespace
}  // namespace berth
