// The loop's logic, from requests to responses, on one thread and a clock that
// the test moves.
#include "rmproxy/dispatcher.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "rmproxy/wire/decode.h"
#include "rmproxy/wire/encode.h"
#include "scheduler/views/views.h"
#include "tests/shim/test_shim.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class ManualExecutor final : public Executor {
 public:
  absl::Time Now() override { return now_; }
  void Post(std::function<void()> task) override {
    tasks_.push_back(std::move(task));
  }
  void SetTimer(absl::Time time, std::function<void()> task) override {
    timer_ = time;
    timer_task_ = std::move(task);
  }

  // Runs what is posted, and each timer that falls due within `time`.
  void Run(absl::Duration time = absl::ZeroDuration()) {
    const absl::Time end = now_ + time;
    for (;;) {
      for (; !tasks_.empty(); tasks_.pop_front()) tasks_.front()();
      if (timer_ > end) break;
      now_ = std::max(now_, std::exchange(timer_, absl::InfiniteFuture()));
      Post(timer_task_);
    }
    now_ = end;
  }
  // Time passes while the loop is kept from running.
  void Stall(absl::Duration time) { now_ += time; }

  bool asleep() const {
    return tasks_.empty() && timer_ == absl::InfiniteFuture();
  }

 private:
  absl::Time now_ = absl::FromUnixSeconds(1'000'000);
  std::deque<std::function<void()>> tasks_;
  absl::Time timer_ = absl::InfiniteFuture();
  std::function<void()> timer_task_;
};

// Reads batches as a shim would read their responses.
struct Reader {
  void Take(Batch batch) {
    const Lane lane = batch.lane;
    EncodeResponse(
        std::move(batch), [&](const google::protobuf::Message& response) {
          if (lane == Lane::kAllocations)
            Add(static_cast<const si::v1::AllocationResponse&>(response));
          if (lane == Lane::kApplications)
            Add(static_cast<const si::v1::ApplicationResponse&>(response));
          if (lane == Lane::kNodes)
            Add(static_cast<const si::v1::NodeResponse&>(response));
        });
  }

  template <typename Response>
  void Add(const Response& response) {
    sizes.push_back(response.ByteSizeLong());
    for (const std::string& line : LinesOf(response)) lines.push_back(line);
  }
  void Drain(Outbox& outbox) {
    while (auto batch = outbox.Take()) Take(*std::move(batch));
  }

  Lines lines;
  std::vector<size_t> sizes;
};

class DispatcherTest : public testing::Test {
 protected:
  using Box = std::shared_ptr<Mailbox>;

  Box Register(const std::string& rm, const char* queues = kTwoQueues) {
    Box box = dispatcher_.NewMailbox(Delivery::kPaced);
    EXPECT_EQ(dispatcher_.Register({.rm = rm}, ReadConfig(queues), box),
              absl::OkStatus());
    box->SetConnected(true);
    names_[box.get()] = rm;
    return box;
  }

  template <typename Request>
  void Send(const Box& box, const std::string& entries) {
    Decoded decoded =
        Decode(MakeRequest<Request>(names_[box.get()], entries), 0);
    EXPECT_EQ(box->Send(std::move(decoded.event), decoded.bytes),
              absl::OkStatus());
  }

  // All that is in one lane of the outbox once the loop has come to rest. The
  // lanes that are not read stay paused after their first batch.
  Lines Read(const Box& box, Lane lane) {
    box->RequestMark(lane);
    Reader reader;
    for (;;) {
      executor_.Run();
      box->SetReady(lane);
      Batch batch = box->TakeBatch().value();
      if (batch.lane != lane) continue;
      if (batch.replies.empty()) return reader.lines;
      reader.Take(std::move(batch));
    }
  }

  // Rejections echo the id, so this many fill the outbox.
  static constexpr size_t kFilling = Mailbox::kOutboxBytes / kEchoedIdBytes;
  void FillOutbox(const Box& box) {
    const NodeEntry node = {.id = std::string(kEchoedIdBytes, 'n')};
    for (size_t i = 0; i < kFilling; ++i) {
      ASSERT_EQ(box->Send(NodeUpdate{.nodes = {node}}, 0), absl::OkStatus());
    }
    executor_.Run();
    ASSERT_TRUE(box->state().outbox_full);
  }

  int64_t AllocationsOf(const std::string& rm) {
    return ViewPartition(*dispatcher_.cluster().Partitions(rm).at(0))
        .allocations;
  }

  ManualExecutor executor_;
  std::vector<std::string> looked_up_;
  Dispatcher dispatcher_{
      executor_, [this](std::string user, const std::weak_ptr<Mailbox>&) {
        looked_up_.push_back(std::move(user));
      }};
  std::map<const Mailbox*, std::string> names_;
};

TEST_F(DispatcherTest, ShimThatNeverAnswersLosesItsRoomAndHoldsUpNoOther) {
  const Box mute = dispatcher_.NewMailbox(Delivery::kInOrder);
  names_[mute.get()] = "mute";
  ASSERT_EQ(dispatcher_.Register({.rm = "mute", .offers = {.predicates = true}},
                                 ReadConfig(kTwoQueues), mute),
            absl::OkStatus());
  const Box other = Register("other");
  for (const Box& box : {mute, other}) {
    Send<si::v1::NodeRequest>(box, NewNode("node", 1));
    Send<si::v1::ApplicationRequest>(box, NewApp("app"));
    Send<si::v1::AllocationRequest>(box, Ask("app", "task", 1));
  }
  EXPECT_THAT(Read(other, Lane::kAllocations),
              ElementsAre("new app/task on node"));

  executor_.Run(absl::Seconds(59));
  EXPECT_EQ(AllocationsOf("mute"), 1);
  executor_.Run(absl::Seconds(1));
  EXPECT_TRUE(absl::IsDeadlineExceeded(mute->cause())) << mute->cause();
  EXPECT_EQ(AllocationsOf("mute"), 0);
  EXPECT_EQ(AllocationsOf("other"), 1);
}

TEST_F(DispatcherTest, BrokerFollowsAnRmsStreamsAndItsReportsStopWithoutThem) {
  struct Broker final : TokenBroker {
    void Acquire(const std::string&, AskToken,
                 std::function<void(TokenVerdict)>) override {}
    void Restore(const std::string&, AskToken) override {}
    void Release(const std::string&, AskToken) override {}
    void SetConnected(const std::string& rm, bool connected) override {
      calls.push_back((connected ? "here " : "away ") + rm);
    }
    void Forget(const std::string& rm) override {
      calls.push_back("forget " + rm);
    }
    void SetListener(FreedListener) override {}
    Lines calls;
  } broker;
  Dispatcher dispatcher(executor_, nullptr, {}, &broker);
  const Box box = dispatcher.NewMailbox(Delivery::kPaced);
  ASSERT_EQ(dispatcher.Register({.rm = "rm"}, ReadConfig(kTwoQueues), box),
            absl::OkStatus());
  executor_.Run(absl::Seconds(59));
  EXPECT_THAT(broker.calls, ElementsAre("forget rm"));
  EXPECT_EQ(dispatcher.TakeUsageSamples(true).size(), 1);

  executor_.Run(absl::Seconds(1));
  EXPECT_THAT(dispatcher.TakeUsageSamples(true), IsEmpty());

  box->SetConnected(true);
  executor_.Run();
  box->SetConnected(false);
  executor_.Run();
  EXPECT_THAT(broker.calls, ElementsAre("forget rm", "here rm", "away rm"));
}

TEST_F(DispatcherTest, LargeRequestLetsOthersInButIsDecidedOnAsAWhole) {
  const Box large = Register("large");
  const Box small = Register("small");
  for (const Box& box : {large, small}) {
    Send<si::v1::NodeRequest>(box, NewNode("node", 1));
    Send<si::v1::ApplicationRequest>(box, NewApp("app"));
  }
  executor_.Run();
  // Its first ask would take the node, were it not released by the last entry.
  std::string entries = Ask("app", "withdrawn", 1);
  for (size_t i = 0; i < 2 * Mailbox::kEntriesPerPart; ++i)
    entries += Ask("app", absl::StrCat(i), 1);
  Send<si::v1::AllocationRequest>(large, entries + Release("app", "withdrawn"));
  Send<si::v1::AllocationRequest>(small, Ask("app", "task", 1));
  // This comes after one turn of each.
  executor_.Post([&] {
    EXPECT_TRUE(large->state().mid_request);
    EXPECT_EQ(AllocationsOf("small"), 1);
  });
  EXPECT_THAT(Read(large, Lane::kAllocations),
              ElementsAre("new app/0 on node"));
  EXPECT_EQ(large->state().inbox_bytes, 0);
}

TEST_F(DispatcherTest, LoopSleepsUntilAnEventOrADeadline) {
  const Box box = Register("rm");
  Send<si::v1::NodeRequest>(box, NewNode("node", 1));
  Send<si::v1::ApplicationRequest>(box, NewApp("app"));
  Send<si::v1::AllocationRequest>(box, Ask("app", "task", 1));
  Read(box, Lane::kApplications);
  EXPECT_TRUE(executor_.asleep());

  Send<si::v1::AllocationRequest>(box, Release("app", "task"));
  executor_.Run(absl::Seconds(29));
  EXPECT_THAT(Read(box, Lane::kApplications), ElementsAre("app is Completing"));
  executor_.Run(absl::Seconds(1));
  EXPECT_THAT(Read(box, Lane::kApplications), ElementsAre("app is Completed"));
}

TEST_F(DispatcherTest, BusyLoopCostsAReplayNoneOfItsWait) {
  const Box box = Register("rm");
  Send<si::v1::ApplicationRequest>(box, NewApp("app"));
  Send<si::v1::AllocationRequest>(box, Replay("app", "task", 1, "node"));
  executor_.Run(absl::Seconds(1));
  Send<si::v1::NodeRequest>(box, NewNode("node", 1));
  executor_.Stall(absl::Seconds(10));
  EXPECT_THAT(Read(box, Lane::kAllocations),
              ElementsAre("new app/task on node"));
}

TEST_F(DispatcherTest, FullInboxHoldsTheSenderUntilTheLoopHasReadIt) {
  const Box box = Register("rm");
  int resumed = 0;
  ASSERT_TRUE(box->Send(NodeUpdate{}, Mailbox::kReadAheadBytes / 2).ok());
  EXPECT_TRUE(box->HasRoom([&] { ++resumed; }));
  ASSERT_TRUE(box->Send(NodeUpdate{}, Mailbox::kReadAheadBytes / 2).ok());
  EXPECT_FALSE(box->HasRoom([&] { ++resumed; }));
  EXPECT_EQ(resumed, 0);
  executor_.Run();
  EXPECT_EQ(resumed, 1);
}

TEST_F(DispatcherTest, SenderThatIgnoresAFullInboxIsRefused) {
  const Box box = Register("rm");
  absl::Status status;
  for (int i = 0; i < 100 && status.ok(); ++i) {
    status = box->Send(NodeUpdate{}, Mailbox::kInboxBytes);
  }
  EXPECT_TRUE(absl::IsResourceExhausted(status));
}

TEST_F(DispatcherTest, FullOutboxStopsOnlyItsResourceManagerUntilItIsRead) {
  const Box slow = Register("slow");
  const Box quick = Register("quick");
  FillOutbox(slow);
  for (const Box& box : {slow, quick}) {
    Send<si::v1::NodeRequest>(box, NewNode("node", 1));
    Send<si::v1::ApplicationRequest>(box, NewApp("app"));
    Send<si::v1::AllocationRequest>(box, Ask("app", "task", 1));
  }
  executor_.Run(Dispatcher::kPatience - absl::Seconds(1));
  EXPECT_EQ(AllocationsOf("quick"), 1);
  EXPECT_EQ(AllocationsOf("slow"), 0);

  EXPECT_EQ(Read(slow, Lane::kNodes).size(), kFilling + 1);
  executor_.Run(Dispatcher::kPatience);
  EXPECT_EQ(AllocationsOf("slow"), 1);
  EXPECT_EQ(slow->cause(), absl::OkStatus());
}

TEST_F(DispatcherTest, OutboxFullFor60SecondsEndsTheRegistration) {
  const Box box = Register("rm");
  FillOutbox(box);
  executor_.Run(absl::Seconds(60));
  EXPECT_TRUE(absl::IsResourceExhausted(box->cause()));
  EXPECT_THAT(box->Send(NodeUpdate{}, 0).ToString(),
              HasSubstr("register again"));

  const Box again = Register("rm");
  Send<si::v1::NodeRequest>(again, NewNode("node", 1));
  EXPECT_THAT(Read(again, Lane::kNodes), ElementsAre("accepted node"));
}

TEST_F(DispatcherTest, SchedulingPausesAfter60SecondsWithoutAStream) {
  const Box box = Register("rm");
  Send<si::v1::NodeRequest>(box, NewNode("node", 2));
  Send<si::v1::ApplicationRequest>(box, NewApp("app"));
  box->SetConnected(false);
  executor_.Run(absl::Seconds(59));
  Send<si::v1::AllocationRequest>(box, Ask("app", "in-time", 1));
  executor_.Run(absl::Seconds(1));
  Send<si::v1::AllocationRequest>(box, Ask("app", "late", 1));
  executor_.Run(absl::Hours(1));
  EXPECT_EQ(AllocationsOf("rm"), 1);

  box->SetConnected(true);
  EXPECT_THAT(Read(box, Lane::kAllocations),
              ElementsAre("new app/in-time on node", "new app/late on node"));
}

TEST_F(DispatcherTest, RegisteringAgainDropsWhatWasStillInTheInbox) {
  const Box old = Register("rm");
  Send<si::v1::NodeRequest>(old, NewNode("node", 1));
  const Box box = Register("rm");
  EXPECT_TRUE(absl::IsAborted(old->cause()));
  Send<si::v1::NodeRequest>(box, NewNode("node", 1));
  EXPECT_THAT(Read(box, Lane::kNodes), ElementsAre("accepted node"));
}

TEST_F(DispatcherTest, ApplicationsWaitForOneLookUpOfTheirUser) {
  const Box box = Register("rm", R"(
partitions:
  - usergroupresolver: {type: os}
    queues: [{name: a, submitacl: " ops"}]
)");
  Send<si::v1::ApplicationRequest>(
      box, NewApp("one") + NewApp("two") + NewApp("lost", "root.a", "ghost"));
  EXPECT_THAT(Read(box, Lane::kApplications), IsEmpty());
  EXPECT_THAT(looked_up_, ElementsAre("alice", "ghost"));

  const UserResolved answers[] = {
      {.user = "alice", .groups = Lines{"ops"}},
      {.user = "ghost", .groups = absl::NotFoundError("no such user")}};
  for (const UserResolved& answer : answers) {
    ASSERT_EQ(box->Send(answer, 0), absl::OkStatus());
  }
  EXPECT_THAT(Read(box, Lane::kApplications),
              ElementsAre("accepted one", "accepted two",
                          StartsWith("rejected lost: ")));
}

TEST_F(DispatcherTest, DecidingGoesBeforeTheNextRequestForAFewTurnsOnly) {
  constexpr int kAsks = 25'000;
  const Box box = Register("rm");
  Send<si::v1::NodeRequest>(box, NewNode("n", kAsks));
  Send<si::v1::ApplicationRequest>(box, NewApp("app"));
  Send<si::v1::AllocationRequest>(
      box,
      absl::StrCat(
          "asks { applicationID: 'app' allocationKey: 'k' maxAllocations: ",
          kAsks, " resourceAsk ", Cores(1), "}"));
  // This comes after the first turn, which has placed about 4,096.
  executor_.Post(
      [&] { Send<si::v1::AllocationRequest>(box, Ask("absent", "k", 1)); });
  const Lines lines = Read(box, Lane::kAllocations);
  const auto rejection = std::ranges::find_if(
      lines,
      [](const std::string& line) { return line.starts_with("rejected"); });
  EXPECT_GT(rejection - lines.begin(), 4 * 4096);
  EXPECT_LT(rejection - lines.begin(), 6 * 4096);
  EXPECT_EQ(lines.size(), kAsks + 1);
}

Size OneCore() {
  return std::make_shared<NamedResource>(NamedResource{{"vcore", 1000}});
}

TEST(OutboxTest, ShimReadsRepliesInTheOrderInWhichTheyWereDecided) {
  const std::pair<Reply, const char*> kinds[] = {
      {Placed{.application = "a", .key = "k", .node = "n", .size = OneCore()},
       "new a/k on n"},
      {Released{.application = "a", .key = "k"}, "released a/k STOPPED_BY_RM"},
      {AllocationRejected{.application = "a", .key = "k"}, "rejected a/k: "},
      {AllocationRejected{
           .application = "a", .key = "k", .dialect = Dialect::kAsks},
       "rejected ask a/k: "},
      {ApplicationAccepted{.id = "a"}, "accepted a"},
      {ApplicationRejected{.id = "a"}, "rejected a: "},
      {ApplicationUpdated{.id = "a", .state = ApplicationState::kRunning},
       "a is Running"},
      {NodeAccepted{.id = "n"}, "accepted n"},
      {NodeRejected{.id = "n"}, "rejected n: "}};
  std::mt19937 random(1);
  Outbox outbox(Delivery::kInOrder);
  Lines decided;
  for (int i = 0; i < 2000; ++i) {
    const auto& [reply, line] = kinds[random() % std::size(kinds)];
    outbox.Add(Reply(reply));
    decided.emplace_back(line);
  }
  Reader reader;
  reader.Drain(outbox);
  EXPECT_EQ(reader.lines, decided);
  EXPECT_LT(reader.sizes.size(), decided.size());
  EXPECT_EQ(outbox.bytes(), 0);
}

TEST(OutboxTest, LaneThatIsNotReadHoldsUpNoOther) {
  Outbox outbox(Delivery::kPaced);
  outbox.Add(NodeRejected{.id = "n"});
  outbox.Add(NodeAccepted{.id = "n"});
  outbox.Add(ApplicationAccepted{.id = "a"});
  Reader reader;
  reader.Drain(outbox);
  EXPECT_THAT(reader.lines, ElementsAre("rejected n: ", "accepted a"));
  outbox.SetReady(Lane::kNodes);
  reader.Drain(outbox);
  EXPECT_EQ(reader.lines.back(), "accepted n");
}

TEST(OutboxTest, ResponsesStayUnder4MiBWithTheLargestReplies) {
  const std::string name(limits::kNameBytes, 'x');
  NamedResource widest;
  for (size_t i = 0; i < limits::kSizeNamesBytes / name.size(); ++i) {
    widest[absl::StrCat(i, name.substr(2))] = INT64_MAX;
  }
  const Placed largest = {.partition = name,
                          .application = name,
                          .key = name,
                          .id = name,
                          .node = name,
                          .size = std::make_shared<NamedResource>(widest)};
  const std::string overlong(5 * limits::kMiB, 'x');
  Outbox outbox(Delivery::kInOrder);
  for (int i = 0; i < 5; ++i) outbox.Add(Reply(largest));
  outbox.Add(AllocationRejected{.application = overlong, .key = overlong});
  for (int i = 0; i < 5000; ++i) {
    outbox.Add(NodeAccepted{.id = name.substr(0, 1000)});
  }
  Reader reader;
  reader.Drain(outbox);
  EXPECT_EQ(reader.lines.size(), 5 + 1 + 5000);
  EXPECT_LT(std::ranges::max(reader.sizes), 4 * limits::kMiB);
}

}  // namespace
}  // namespace berth
