#include "core/quantity.h"

#include <cstdint>
#include <limits>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

struct Reading {
  const char* type;
  const char* text;
  int64_t amount;
};

TEST(QuantityTest, IsReadExactlyInTheHeldUnit) {
  for (const auto& [type, text, amount] : {
           Reading{"vcore", "2", 2000},
           {"vcore", "500m", 500},
           {"vcore", "0.001", 1},
           {"vcore", ".5", 500},
           {"vcore", "1k", 1'000'000},
           {"memory", "010", 10},
           {"memory", "10G", 10'000'000'000},
           {"memory", " 10 Gi ", int64_t{10} << 30},
           {"memory", "1.5Gi", 1536 << 20},
           {"memory", "0.0009765625Ki", 1},
           {"memory", "7Ei", int64_t{7} << 60},
           {"memory", "9223372036854775807", kLargest},
           {"gpu", "2.000", 2},
           {"Vcore", "2", 2},
       }) {
    EXPECT_EQ(ParseQuantity(type, text).value_or(-1), amount) << text;
  }
}

TEST(QuantityTest, RefusalQuotesTheTextAndSaysWhatWouldWork) {
  struct Refusal {
    const char* type;
    std::string text;
    const char* words;
  };
  for (const auto& [type, text, words] : {
           Refusal{"memory", "10GB", "10G or 10Gi"},
           {"memory", "10g", "10G or 10Gi"},
           {"memory", "10K", "10k or 10Ki"},
           {"memory", "10GiB", "write 10Gi"},
           {"memory", "500m", "500M"},
           {"cpu", "500m", "vcore: 500m"},
           {"vcore", "4 cores", "none for cores"},
           {"memory", "1e3", "exponent"},
           {"memory", "60%", "percentage"},
           {"memory", "1,5Gi", "separator"},
           {"memory", "-1", "negative"},
           {"memory", "", "empty"},
           {"memory", "lots", "digit"},
           {"gpu", "0.5", "not a whole number"},
           {"vcore", "1.5m", "not a whole number"},
           {"memory", "8Ei", "too large"},
           {"memory", "9223372036854775808", "too large"},
           {"vcore", "9223372036854776", "too large"},
           {"memory", std::string(100, '9'), "too large"},
       }) {
    const std::string message(ParseQuantity(type, text).status().message());
    EXPECT_THAT(message, HasSubstr('"' + text + '"'));
    EXPECT_THAT(message, HasSubstr(words));
  }
}

TEST(QuantityTest, IsWrittenShortAndReadsBack) {
  for (const auto& [type, text, amount] : {
           Reading{"vcore", "2", 2000},
           {"vcore", "1500m", 1500},
           {"vcore", "9223372036854775807m", kLargest},
           {"memory", "0", 0},
           {"memory", "1536Mi", 1536 << 20},
           {"memory", "10G", 10'000'000'000},
           {"memory", "1025", 1025},
           {"gpu", "1024", 1024},
           {"ephemeral-storage", "1Gi", 1 << 30},
       }) {
    EXPECT_EQ(FormatQuantity(type, amount), text);
    EXPECT_EQ(ParseQuantity(type, text).value_or(-1), amount);
  }
}

TEST(NamedResourceTest, IsReadInAnyOrderAndWrittenByName) {
  EXPECT_EQ(FormatResource(ParseResource("vcore=2, memory = 4Gi").value()),
            "memory=4Gi,vcore=2");
}

TEST(NamedResourceTest, EmptyTextHasNoTypes) {
  EXPECT_EQ(ParseResource("").value(), NamedResource());
}

TEST(NamedResourceTest, MalformedTextIsRefused) {
  for (const char* text : {"vcore", "=1", "vcore=", "gpu=1,gpu=2", "gpu=x"}) {
    EXPECT_FALSE(ParseResource(text).ok()) << text;
  }
}

}  // namespace
}  // namespace berth
