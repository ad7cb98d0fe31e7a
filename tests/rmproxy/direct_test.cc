// The direct reader and writer against protobuf's own, on seeded random input.

#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include <random>

#include "absl/strings/escaping.h"
#include "rmproxy/wire/decode.h"
#include "rmproxy/wire/encode.h"
#include "tests/rmproxy/decoded_text.h"

namespace berth {
namespace {

class DirectTest : public testing::Test {
 protected:
  bool Flip() { return random_() % 2 == 0; }
  std::string AnyText() {
    const std::vector<std::string> texts = {
        "", "", "a", "static", "17", "[rm]p", std::string(200, 'x')};
    return texts[random_() % texts.size()];
  }
  int64_t AnyNumber() {
    const std::vector<int64_t> numbers = {0,    1,         3,        -1,
                                          1000, INT32_MIN, INT64_MAX};
    return numbers[random_() % numbers.size()];
  }

  si::v1::AllocationRequest AnyRequest() {
    si::v1::AllocationRequest request;
    request.set_rmid(AnyText());
    while (Flip()) {
      si::v1::Allocation& one = *request.add_allocations();
      for (std::string* text :
           {one.mutable_allocationkey(), one.mutable_uuid(),
            one.mutable_nodeid(), one.mutable_applicationid(),
            one.mutable_partitionname(), one.mutable_taskgroupname(),
            one.mutable_allocationid()})
        *text = AnyText();
      for (const char* tag : {"foreign", "creationTime", "other", ""}) {
        if (Flip()) (*one.mutable_allocationtags())[tag] = AnyText();
      }
      while (Flip())
        (*one.mutable_resourceperalloc()->mutable_resources())[AnyText()]
            .set_value(AnyNumber());
      one.set_priority(static_cast<int32_t>(AnyNumber()));
      one.set_placeholder(Flip());
      one.set_originator(Flip());
      if (Flip()) one.mutable_preemptionpolicy()->set_allowpreemptself(Flip());
      if (Flip()) one.mutable_preemptionpolicy()->set_allowpreemptother(Flip());
    }
    while (Flip()) {
      si::v1::AllocationRelease& one =
          *request.mutable_releases()->add_allocationstorelease();
      for (std::string* text :
           {one.mutable_allocationkey(), one.mutable_uuid(),
            one.mutable_message(), one.mutable_applicationid(),
            one.mutable_partitionname(), one.mutable_allocationid()})
        *text = AnyText();
      one.set_terminationtype(
          static_cast<si::v1::TerminationType>(random_() % 7));
    }
    return request;
  }

  std::mt19937 random_{1};
};

TEST_F(DirectTest, ReaderTakesAllUsualRequestsAndGivesWhatProtobufDoes) {
  for (int i = 0; i < 2000; ++i) {
    const si::v1::AllocationRequest request = AnyRequest();
    const std::string bytes = request.SerializeAsString();
    const std::optional<DirectRequest> direct = ReadDirectly(bytes);
    ASSERT_TRUE(direct.has_value()) << request.DebugString();
    const Decoded expected = Decode(request, bytes.size());
    ASSERT_EQ(DecodedText(direct->decoded), DecodedText(expected));
    ASSERT_EQ(direct->decoded.bytes, expected.bytes);
  }
}

TEST_F(DirectTest, ReaderNeverDisagreesWithProtobufOnDamagedBytes) {
  const google::protobuf::LogSilencer quiet;
  int taken = 0;
  for (int i = 0; i < 30'000; ++i) {
    std::string bytes = AnyRequest().SerializeAsString();
    if (Flip()) bytes += AnyRequest().SerializeAsString();
    if (bytes.empty()) continue;
    do {
      bytes[random_() % bytes.size()] =
          static_cast<char>(random_() % (Flip() ? 256 : 32));
    } while (random_() % 4 == 0);
    if (random_() % 8 == 0) bytes.resize(random_() % bytes.size());
    const std::optional<DirectRequest> direct = ReadDirectly(bytes);
    if (!direct.has_value()) continue;
    ++taken;
    si::v1::AllocationRequest request;
    ASSERT_TRUE(request.ParseFromString(bytes)) << absl::CHexEscape(bytes);
    ASSERT_EQ(direct->rm, request.rmid());
    ASSERT_EQ(DecodedText(direct->decoded), DecodedText(Decode(request, 0)))
        << absl::CHexEscape(bytes);
  }
  EXPECT_GT(taken, 1000);
}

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

TEST_F(DirectTest, WriterGivesTheMessageThatProtobufDoes) {
  for (int i = 0; i < 2000; ++i) {
    const auto update =
        std::get<AllocationUpdate>(Decode(AnyRequest(), 0).event);
    Batch batch;
    for (const AllocationEntry& e : update.allocations) {
      batch.replies.emplace_back(Placed{e.partition, e.application, e.key, e.id,
                                        e.node, e.size, e.details, e.traits,
                                        i % 2 == 0 ? "" : "gpu=0,3"});
    }
    for (const ReleaseEntry& e : update.releases)
      batch.replies.emplace_back(Released{e.partition, e.application, e.key,
                                          e.id, e.termination, "why"});
    si::v1::AllocationResponse direct;
    ASSERT_TRUE(direct.ParseFromString(WriteDirectly(batch).value()));
    EncodeResponse(
        std::move(batch), [&](const google::protobuf::Message& expected) {
          EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(
              direct, expected))
              << expected.DebugString();
        });
  }
}

}  // namespace
}  // namespace berth
