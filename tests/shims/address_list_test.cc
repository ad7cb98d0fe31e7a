#include "shims/session/address_list.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace berth {
namespace {

class AddressListTest : public testing::Test {
 protected:
  int64_t PauseAfter(const absl::Status& cause,
                     std::optional<absl::Duration> lasted = std::nullopt) {
    return absl::ToInt64Seconds(list_.NoteEnd(cause, lasted));
  }

  const absl::Status down_ = absl::UnavailableError("down");
  const absl::Status denied_ = absl::PermissionDeniedError("denied");
  const SessionOptions options_{.addresses = {"a", "b"},
                                .first_backoff = absl::Seconds(1),
                                .max_backoff = absl::Seconds(3)};
  client::AddressList list_{options_};
};

TEST_F(AddressListTest, PauseFollowsEachRoundAndGrowsUntilASessionOpens) {
  for (const int pause : {0, 1, 0, 2, 0, 3, 0, 3})
    EXPECT_EQ(PauseAfter(down_), pause);
  EXPECT_EQ(PauseAfter(down_, absl::Seconds(1)), 0);
  EXPECT_EQ(list_.current(), "b");
  EXPECT_EQ(PauseAfter(down_), 1);
  EXPECT_TRUE(list_.verdict().ok());
}

TEST_F(AddressListTest, SessionsThatKeepFailingAtOnceBackOffToo) {
  for (const int pause : {0, 1, 0, 2})
    EXPECT_EQ(PauseAfter(absl::InternalError(""), absl::ZeroDuration()), pause);
}

TEST_F(AddressListTest, RefusalEndsAFirstRegistrationThatNobodyTakes) {
  PauseAfter(denied_);
  EXPECT_TRUE(list_.verdict().ok());
  PauseAfter(down_);
  EXPECT_EQ(list_.verdict(), absl::PermissionDeniedError("a: denied; b: down"));
}

TEST_F(AddressListTest, LaterOnlyARefusalByAllEndsIt) {
  PauseAfter(down_, absl::Hours(1));
  for (const absl::Status& cause : {denied_, down_, denied_}) PauseAfter(cause);
  EXPECT_TRUE(list_.verdict().ok());
  PauseAfter(denied_);
  EXPECT_TRUE(absl::IsPermissionDenied(list_.verdict()));
}

}  // namespace

}  // namespace berth
