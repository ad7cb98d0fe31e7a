// The limits of the two ports, at them and past them, on the real server.
#include <sys/resource.h>

#include <deque>
#include <string>

#include "absl/strings/str_cat.h"
#include "admin/http/address.h"
#include "cli/http_client.h"
#include "core/limits.h"
#include "tests/admin/socket.h"
#include "tests/limits/raw_shim.h"

namespace berth {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST_P(BothWiresTest, RequestMayHave64MiB) {
  ServeWithin(600);
  RawShim shim(NewChannel(server_.grpc), GetParam());
  const auto send = [&](const std::string& node, size_t bytes) {
    shim.Write(
        Lane::kNodes,
        Padded(shim.Wrap(Lane::kNodes, Encoded(Lane::kNodes, NewNode(node, 1))),
               bytes));
  };
  send("at", 64 * limits::kMiB);
  EXPECT_THAT(shim.Read(Lane::kNodes, 1), ElementsAre("accepted at"));

  send("past", 64 * limits::kMiB + 1);
  const grpc::Status status = shim.Finish(Lane::kNodes);
  EXPECT_EQ(status.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(status.error_message(), HasSubstr("67108864"));
  EXPECT_EQ(Get("/ws/v1/partition/%5Braw%5Ddefault/nodes").List().size(), 1);
  ExpectCalmRmIsServed();
}

TEST_P(BothWiresTest, RequestMayHaveTwoMillionEntries) {
  ServeWithin(1200);
  RawShim shim(NewChannel(server_.grpc), GetParam());
  // A session's message holds the request itself as one more.
  const size_t most = GetParam() == Wire::kSession ? 1'999'999 : 2'000'000;
  // Removing an application that is not there has no answer.
  const auto send = [&](const std::string& id, size_t entries) {
    shim.Send(
        Lane::kApplications,
        Encoded(Lane::kApplications, NewApp(id)) +
            Times(entries - 1, Encoded(Lane::kApplications, "remove {}")));
  };
  send("at", most);
  EXPECT_THAT(shim.Read(Lane::kApplications, 1), ElementsAre("accepted at"));

  send("past", most + 1);
  const grpc::Status status = shim.Finish(Lane::kApplications);
  EXPECT_EQ(status.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(status.error_message(), HasSubstr("limit of 2000000 entries"));
  EXPECT_EQ(Get("/ws/v1/partition/%5Braw%5Ddefault/applications/active")
                .List()
                .size(),
            1);
}

TEST_F(CappedServerTest, RegistrationsStopAt256UntilAnRmIsForgotten) {
  ServeWithin(400);
  si::v1::Scheduler::Stub stub(NewChannel(server_.grpc));
  const auto register_rm = [&](int number) {
    si::v1::RegisterResourceManagerRequest request;
    request.set_rmid(absl::StrCat("rm-", number));
    grpc::ClientContext context;
    si::v1::RegisterResourceManagerResponse response;
    return stub.RegisterResourceManager(&context, request, &response);
  };
  // The first is `calm`.
  for (int number = 2; number <= 256; ++number)
    ASSERT_TRUE(register_rm(number).ok());

  const grpc::Status refusal = register_rm(257);
  EXPECT_EQ(refusal.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(refusal.error_message(), HasSubstr("limit of 256"));
  EXPECT_EQ(Get("/ws/v1/partitions").List().size(), 256);
  EXPECT_TRUE(register_rm(256).ok());
  ExpectCalmRmIsServed();

  const HttpClient admin({.server = server_.http, .data_dir = Path("data")});
  EXPECT_EQ(admin.CallAsAdmin("DELETE", "/berth/v1/rms/rm-2")->status, 200);
  EXPECT_TRUE(register_rm(257).ok());
}

TEST_F(CappedServerTest, HttpBodyAndQueuesMayHave16MiB) {
  ServeWithin(400);
  const auto apply = [&](const std::string& queue, size_t bytes) {
    std::string text = absl::StrCat(
        "partitions: [{name: default, queues: [{name: root, queues: [{name: ",
        queue, "}]}]}]\n#");
    text.resize(bytes, '#');
    return HttpClient({.server = server_.http, .data_dir = Path("data")})
        .CallAsAdmin("PUT", "/berth/v1/config", text)
        .value();
  };
  EXPECT_EQ(apply("at", 16 * limits::kMiB).Error(), absl::OkStatus());

  const JsonReply refusal = apply("past", 16 * limits::kMiB + 1);
  EXPECT_EQ(refusal.status, 413);
  EXPECT_THAT(std::string(refusal.Error().message()), HasSubstr("16 MiB"));
  EXPECT_EQ(GetQueue("root.at")["queuename"].Text(), "root.at");
}

TEST_F(CappedServerTest, HttpKeeps1024ConnectionsAndThenClosesTheOldest) {
  rlimit descriptors{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &descriptors), 0);
  descriptors.rlim_cur = descriptors.rlim_max;
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &descriptors), 0);
  ServeWithin(200);
  const uint16_t port = ParseHostPort(server_.http)->port;
  const std::string request =
      "GET /ws/v1/clusters HTTP/1.1\r\nHost: localhost\r\n\r\n";
  std::deque<Socket> sockets;
  while (sockets.size() < 1024) {
    ASSERT_THAT(sockets.emplace_back(port).Exchange(request, "\r\n"),
                StartsWith("HTTP/1.1 200 "));
  }

  const auto is_served = [&](Socket& socket) {
    return socket.Exchange(request, "HTTP/1.1 200 ").ends_with(" 200 ");
  };
  EXPECT_TRUE(is_served(sockets.front()));

  EXPECT_TRUE(is_served(sockets.emplace_back(port)));
  EXPECT_FALSE(is_served(sockets[1]));
  EXPECT_TRUE(is_served(sockets[2]));
  ExpectCalmRmIsServed();
}

}  // namespace
}  // namespace berth
