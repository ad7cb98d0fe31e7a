#include <gtest/gtest.h>

#include "rmproxy/clock.h"

namespace berth {
namespace {

class ClockStepsTest : public testing::Test {
 protected:
  void Pass(int seconds, absl::Duration ahead) {
    now_ += absl::Seconds(seconds);
    steps_.Observe(now_, now_ + ahead);
  }
  // Of something that a shim dates that far from the steady time.
  absl::Duration Age(absl::Duration from_now) const {
    return now_ - steps_.FromWallTime(now_ + from_now);
  }

  absl::Time now_ = absl::FromUnixSeconds(1'700'000'000);
  ClockSteps steps_;
};

TEST_F(ClockStepsTest, GlitchAgesNothingAndNeverLasts) {
  for (const absl::Duration step : {absl::Hours(1), absl::Hours(-1)}) {
    Pass(1, step);
    // Whether or not the shim's clock has it too.
    EXPECT_LE(Age(absl::ZeroDuration()), absl::ZeroDuration());
    EXPECT_EQ(Age(step), absl::ZeroDuration());
    Pass(60, absl::Milliseconds(3));
    EXPECT_EQ(steps_.lasting(), absl::ZeroDuration());
    EXPECT_EQ(Age(absl::Hours(-2)), absl::Hours(2));
  }
}

TEST_F(ClockStepsTest, CorrectionThatLastsGivesTrueAges) {
  for (const absl::Duration step : {absl::Hours(1), absl::Hours(-1)}) {
    Pass(1, step);
    Pass(10, step);
    EXPECT_EQ(steps_.lasting(), step);
    EXPECT_EQ(Age(step - absl::Hours(5)), absl::Hours(5));
  }
}

}  // namespace
}  // namespace berth
