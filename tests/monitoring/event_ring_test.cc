#include "scheduler/model/journal/event_ring.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

// Each is named after its number.
void AddNumbered(EventRing& ring, int count, const std::string& note = "") {
  for (int i = 0; i < count; ++i) {
    ring.Add(EventKind::kNodeAdded, absl::UnixEpoch(),
             {absl::StrCat(ring.next()), {}, note}, nullptr);
  }
}

std::vector<std::string> Objects(const std::vector<EventRecord>& records) {
  std::vector<std::string> objects;
  objects.reserve(records.size());
  for (const EventRecord& record : records)
    objects.push_back(record.names.object);
  return objects;
}

TEST(EventRingTest, AWrappedRingGivesOnlyConsecutiveEventsThatItHolds) {
  EventRing ring;
  ring.SetCapacity(300);
  AddNumbered(ring, 1000);
  EXPECT_EQ(ring.lowest(), 700);
  EXPECT_THAT(Objects(ring.Read(767, 2)), ::testing::ElementsAre("767", "768"));
  EXPECT_THAT(Objects(ring.Read(999, INT64_MAX)),
              ::testing::ElementsAre("999"));
  EXPECT_TRUE(ring.Read(699, 5).empty());
  EXPECT_TRUE(ring.Read(1000, 5).empty());
}

TEST(EventRingTest, NumbersGoOnAcrossChangesOfCapacity) {
  EventRing ring;
  AddNumbered(ring, 10);
  ring.SetCapacity(2);
  ring.SetCapacity(50);
  EXPECT_EQ(ring.lowest(), 8);
  ring.SetCapacity(0);
  AddNumbered(ring, 5);
  ring.SetCapacity(50);
  AddNumbered(ring, 1);
  EXPECT_THAT(Objects(ring.Read(ring.lowest(), 50)),
              ::testing::ElementsAre("10"));
}

TEST(EventRingTest, EachEventKeepsItsOwnTimeAmountAndNames) {
  EventRing ring;
  ring.SetCapacity(600);
  for (int i = 0; i < 2000; ++i) {
    ring.Add(EventKind::kAskAdded, absl::FromUnixSeconds(i),
             {std::to_string(i), "", "note", std::string(i % 3, 'x')},
             std::make_shared<NamedResource>(NamedResource{{"vcore", i}}));
  }
  int i = 1400;
  for (const EventRecord& record : ring.Read(i, 600)) {
    EXPECT_EQ(record.time, absl::FromUnixSeconds(i));
    EXPECT_EQ(record.amount->at("vcore"), i);
    EXPECT_EQ(record.names.object, std::to_string(i));
    EXPECT_EQ(record.names.second_note, std::string(i++ % 3, 'x'));
  }
  EXPECT_EQ(i, 2000);
}

TEST(EventRingTest, LongNamesComeBackWholeButShortenTheRing) {
  EventRing ring;
  const std::string note(32'000, 'x');
  AddNumbered(ring, 4000, note);
  // 102.4 MB hold 3,200 of them, and they go 256 at a time.
  EXPECT_EQ(ring.lowest(), 1024);
  EXPECT_EQ(ring.Read(ring.lowest(), 1).at(0).names.note, note);
}

}  // namespace
}  // namespace berth
