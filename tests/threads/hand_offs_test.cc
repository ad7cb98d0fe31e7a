// Each part that passes work between threads, from several threads at once. The
// state that the tasks share is unguarded on purpose, for ThreadSanitizer.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "quota/batcher.h"
#include "rmproxy/event_loop.h"
#include "rmproxy/group_resolver.h"
#include "rmproxy/response_writer.h"
#include "tests/threads/together.h"

namespace berth {
namespace {

constexpr int kSenders = 4;
constexpr int kEach = 300;

// Counts calls from any thread.
class Arrivals {
 public:
  void Note() {
    const std::lock_guard lock(mutex_);
    ++count_;
    changed_.notify_all();
  }

  // Waits until there are that many, and returns how many there are.
  int Await(int count) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::minutes(1),
                      [&] { return count_ >= count; });
    return count_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
};

TEST(HandOffTest, LoopRunsEachSendersTasksInOrderBetweenItsTimers) {
  Arrivals timers;
  std::vector<int> done(kSenders);
  EventLoop loop("test");
  Together(kSenders, [&](int sender) {
    for (int i = 0; i < kEach; ++i) {
      loop.Post([&, sender, i, posted = loop.Now()] {
        EXPECT_EQ(done[sender]++, i);
        loop.SetTimer(posted, [&] { timers.Note(); });
      });
      if (i % 10 != 9) continue;
      int seen = 0;
      loop.Call([&] { seen = done[sender]; });
      EXPECT_EQ(seen, i + 1);
    }
  });
  EXPECT_GE(timers.Await(1), 1);
}

TEST(HandOffTest, MailboxHoldsBackSendersAndLosesNothing) {
  struct Reader final : Recipient {
    void Serve(const std::shared_ptr<Mailbox>& mailbox) override {
      while (const std::optional<Batch> batch = mailbox->TakeBatch()) {
        for (const Reply& reply : batch->replies) {
          ++read[std::get<NodeAccepted>(reply).id];
          arrivals.Note();
        }
      }
    }
    std::map<std::string, int> read;
    Arrivals arrivals;
  };
  EventLoop loop("test");
  std::shared_ptr<Mailbox> mailbox;
  const auto echo = [&] {
    while (const std::optional<Mailbox::InboxItem> item = mailbox->TakeItem()) {
      std::vector<Reply> replies = {
          NodeAccepted{std::get<TokensFreed>(item->event).pool}};
      mailbox->Deliver(replies);
    }
  };
  mailbox = std::make_shared<Mailbox>(Delivery::kInOrder, loop,
                                      [&] { loop.Post(echo); });
  const auto reader = std::make_shared<Reader>();
  {
    const ResponseWriter writer(mailbox, reader);
    Together(kSenders, [&](int sender) {
      for (int i = 0; i < kEach; ++i) {
        EXPECT_EQ(mailbox->WaitForRoom(), absl::OkStatus());
        EXPECT_EQ(mailbox->Send(TokensFreed{absl::StrCat(sender)},
                                Mailbox::kInboxBytes / 2),
                  absl::OkStatus());
      }
    });
    EXPECT_EQ(reader->arrivals.Await(kSenders * kEach), kSenders * kEach);
    mailbox->Close(absl::CancelledError("done"));
  }
  loop.Stop();
  EXPECT_THAT(reader->read, testing::Each(testing::Pair(testing::_, kEach)));
}

TEST(HandOffTest, ResolverAnswersEachLookUpOrIsEndedAmongThem) {
  Arrivals answers;
  const auto asker = std::make_shared<int>();
  GroupResolver resolver;
  const auto look_up = [&](int count) {
    for (int i = 0; i < count; ++i) {
      resolver.Resolve(asker, "root", [&](const UserResolved& answer) {
        EXPECT_TRUE(answer.groups.ok());
        answers.Note();
      });
    }
  };
  look_up(50);
  EXPECT_EQ(answers.Await(50), 50);
  look_up(50);
}

// The store stalls in its first batch until a call has timed out, so that the
// worker, the watchdog and a refusal all race to answer.
TEST(HandOffTest, BatcherAnswersEachCallOnceThoughTheWatchdogRacesIt) {
  std::vector<int> answers(size_t{kSenders} * kEach);
  Arrivals all;
  Arrivals timed_out;
  EventLoop watchdog_loop("watchdog");
  EventLoop worker("worker");
  Watchdog watchdog(watchdog_loop, absl::Milliseconds(2));
  int batches = 0;
  Batcher<int, int> batcher(
      worker, watchdog, [&](const std::vector<int>& requests) {
        if (++batches == 1) timed_out.Await(1);
        return Batcher<int, int>::Results(requests.begin(), requests.end());
      });
  Together(kSenders, [&](int sender) {
    for (int i = sender * kEach; i < (sender + 1) * kEach; ++i) {
      batcher.Submit(i, [&, i](const absl::StatusOr<int>& result) {
        EXPECT_EQ(result.value_or(i), i);
        if (absl::IsUnavailable(result.status())) timed_out.Note();
        ++answers[i];
        all.Note();
      });
      if (i % 100 != 50) continue;
      timed_out.Await(1);
      batcher.Refuse(absl::AbortedError("for a moment"));
      batcher.Refuse(absl::OkStatus());
    }
  });
  EXPECT_EQ(all.Await(kSenders * kEach), kSenders * kEach);
  worker.Stop();
  watchdog_loop.Stop();
  EXPECT_THAT(answers, testing::Each(1));
  EXPECT_EQ(watchdog.errors(), timed_out.Await(1));
}

}  // namespace
}  // namespace berth
