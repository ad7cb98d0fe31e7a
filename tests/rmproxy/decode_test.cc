#include "rmproxy/wire/decode.h"

#include <gtest/gtest.h>

namespace berth {
namespace {

TEST(StartedTagTest, IsReadAsUnixSecondsAndIgnoredIfMalformed) {
  const auto read = [](const std::string& name, const std::string& value) {
    si::v1::AllocationRequest request;
    (*request.add_allocations()->mutable_allocationtags())[name] = value;
    return std::get<AllocationUpdate>(Decode(request, 0).event)
        .allocations[0]
        .details->started;
  };
  EXPECT_EQ(read("berth.io/started", "17"), absl::FromUnixSeconds(17));
  EXPECT_EQ(read("kubernetes.io/label/berth.io/started", "17"),
            absl::FromUnixSeconds(17));
  EXPECT_EQ(read("berth.io/started", "yesterday"), std::nullopt);
}

}  // namespace

}  // namespace berth
