#include "shims/session/send_queue.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/shim/test_shim.h"

namespace berth {
namespace {

class SendQueueTest : public testing::Test {
 protected:
  SendQueueTest() { queue_.StartTaking(); }

  void Request(const std::string& name) {
    si::v1::NodeRequest request;
    request.set_rmid(name);
    queue_.Add(v1::Request::kNodes, request);
  }
  void Answer(uint64_t id) {
    v1::Answer answer;
    answer.set_id(id);
    queue_.AddAnswer(answer);
  }
  // The requests of the next message.
  Lines Take() {
    v1::SessionRequest message;
    EXPECT_TRUE(message.ParseFromString(queue_.Take()));
    Lines lines;
    for (const v1::Request& request : message.requests()) {
      std::string& line = lines.emplace_back(request.nodes().rmid());
      for (const v1::Answer& answer : request.answers().answers())
        absl::StrAppend(&line, "#", answer.id());
    }
    return lines;
  }

  client::SendQueue queue_;
};

TEST_F(SendQueueTest, RequestsAndAnswersShareAMessageInTheirOrder) {
  Request("a");
  Answer(1);
  Answer(2);
  Request("b");
  Answer(3);
  EXPECT_EQ(Take(), (Lines{"a", "#1#2", "b", "#3"}));
  EXPECT_EQ(queue_.bytes(), 0);
}

TEST_F(SendQueueTest, AnswerOvertakesTheRequestsThatItsProposalCaused) {
  queue_.HoldForAnswer(true);
  Request("caused");
  EXPECT_FALSE(queue_.ready());
  Answer(1);
  queue_.HoldForAnswer(false);
  EXPECT_EQ(Take(), (Lines{"#1", "caused"}));
}

TEST_F(SendQueueTest, RestOfAReplayWaitsForEveryApplication) {
  Request("work");
  queue_.AwaitApplications({"x", "y"});
  Request("asks");
  si::v1::ApplicationResponse response;
  response.add_accepted()->set_applicationid("x");
  queue_.NoteAnswers(response);
  EXPECT_EQ(Take(), Lines{"work"});
  response.add_rejected()->set_applicationid("y");
  queue_.NoteAnswers(response);
  EXPECT_EQ(Take(), Lines{"asks"});
}

TEST_F(SendQueueTest, LargeRequestGoesAlone) {
  Request("a");
  Request(std::string(size_t{1} << 20, 'x'));
  Request("b");
  EXPECT_EQ(Take(), Lines{"a"});
  EXPECT_EQ(Take().size(), 1);
  EXPECT_EQ(Take(), Lines{"b"});
}

TEST_F(SendQueueTest, NothingIsKeptWithoutAConnection) {
  Request("a");
  queue_.Reset();
  Request("b");
  EXPECT_EQ(Take(), Lines{});
}

}  // namespace

}  // namespace berth
