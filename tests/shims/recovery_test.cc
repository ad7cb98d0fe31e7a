#include "shims/session/recovery.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace berth::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::UnorderedElementsAre;

class RecoveryTest : public testing::Test {
 protected:
  RecoveryTest() { Reconnect(); }

  absl::StatusOr<std::vector<Committed>> TryReceive(
      const std::string& notices) {
    Arrival arrival{.arena = std::make_unique<google::protobuf::Arena>()};
    arrival.response =
        google::protobuf::Arena::CreateMessage<v1::SessionResponse>(
            arrival.arena.get());
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
        notices, arrival.response));
    return recovery_.Receive(std::move(arrival));
  }

  // The notices that are to be delivered.
  std::vector<std::string> Receive(const std::string& notices) {
    std::vector<std::string> lines;
    const std::vector<Committed> commits = TryReceive(notices).value();
    for (const Committed& commit : commits) {
      for (const v1::Notice* notice : commit.notices)
        lines.push_back(notice->ShortDebugString());
    }
    return lines;
  }

  std::vector<std::string> Sent() {
    std::vector<std::string> lines;
    for (std::string bytes; !(bytes = recovery_.NextMessage()).empty();) {
      v1::SessionRequest message;
      EXPECT_TRUE(message.ParseFromString(bytes));
      for (const v1::Request& request : message.requests())
        lines.push_back(request.ShortDebugString());
    }
    return lines;
  }

  // Returns all that a new connection gets.
  std::vector<std::string> Reconnect() {
    recovery_.Connect();
    std::vector<std::string> lines = Sent();
    Receive("notices { opened {} checkpoints: true }");
    for (std::string& line : Sent()) lines.push_back(std::move(line));
    return lines;
  }

  void Request(const std::string& name) {
    si::v1::NodeRequest request;
    request.set_rmid(name);
    recovery_.log().Add(EncodeRequest(v1::Request::kNodes, request));
  }

  void Answer(uint64_t id) {
    v1::Answer answer;
    answer.set_id(id);
    recovery_.log().AddAnswer(answer);
  }

  void Configure(const std::string& queues) {
    si::v1::UpdateConfigurationRequest request;
    request.set_config(queues);
    recovery_.Configure(request);
  }

  Recovery recovery_{v1::Open()};
};

TEST_F(RecoveryTest, NothingCountsBeforeTheLastPartOfItsCommit) {
  EXPECT_THAT(Receive("notices { nodes {} } notices { commit { put { id: 1 "
                      "bytes: 'a' } put { id: 2 bytes: 'b' } more: true } }"),
              IsEmpty());
  EXPECT_THAT(recovery_.records(), IsEmpty());
  EXPECT_THAT(Receive("notices { commit { erase: 2 put { id: 3 bytes: 'c' } } "
                      "} notices { applications {} }"),
              ElementsAre("nodes { }"));
  EXPECT_THAT(recovery_.records(),
              UnorderedElementsAre(Pair(1, "a"), Pair(3, "c")));
}

TEST_F(RecoveryTest, NewServerGetsTheLastWholeCommitAndWhatThatHadNotHandled) {
  Request("first");
  Answer(1);
  Request("second");
  Answer(2);
  Sent();
  Receive(
      "notices { handled: 1 answered: 1 commit { put { id: 1 bytes: 'a' } } }"
      "notices { handled: 2 nodes {} } notices { handled: 2 commit { erase: 1 "
      "more: true } }");
  Request("third");
  EXPECT_THAT(
      Reconnect(),
      ElementsAre("open { attempt: 2 checkpoints: true }",
                  "restore { records { id: 1 bytes: \"a\" } last: true "
                  "handled: 1 answered: 1 sent: 3 }",
                  "nodes { rmID: \"second\" }", "answers { answers { id: 2 } }",
                  "nodes { rmID: \"third\" }"));
  EXPECT_THAT(
      Receive("notices { handled: 3 answered: 2 commit { clear: true } }"),
      IsEmpty());
  EXPECT_THAT(recovery_.records(), IsEmpty());
  EXPECT_EQ(recovery_.log().bytes(), 0);
}

TEST_F(RecoveryTest,
       OnlyAConfigurationThatWasAcceptedAndCommittedIsOpenedWith) {
  for (const char* queues : {"good", "bad", "uncommitted"}) Configure(queues);
  Sent();
  Receive(
      "notices { handled: 1 configured {} } notices { handled: 2 configured { "
      "code: 3 } } notices { handled: 2 commit {} }"
      "notices { handled: 3 configured {} }");
  EXPECT_THAT(Reconnect(),
              ElementsAre(HasSubstr("config: \"good\""), HasSubstr("restore"),
                          HasSubstr("uncommitted")));
}

TEST_F(RecoveryTest, ServerWithoutCheckpointsIsRefused) {
  recovery_.Connect();
  Sent();
  const absl::Status status = TryReceive("notices { opened {} }").status();
  EXPECT_TRUE(absl::IsUnimplemented(status));
  EXPECT_THAT(status.ToString(), HasSubstr("upgrade the servers"));
}

}  // namespace
}  // namespace berth::client
