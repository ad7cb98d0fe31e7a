#include "tests/limits/raw_shim.h"

#include <grpc/grpc.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/limits.h"
#include "si-proto/shim.pb.h"

namespace berth {
namespace {

// Calls `use` with an empty request of the lane.
template <typename Use>
std::string WithRequest(Lane lane, const Use& use) {
  if (lane == Lane::kAllocations) return use(si::v1::AllocationRequest());
  if (lane == Lane::kApplications) return use(si::v1::ApplicationRequest());
  return use(si::v1::NodeRequest());
}

// Where a request of the lane stands in a Request, and a response in a Notice.
int RequestField(Lane lane) {
  return v1::Request::kAllocationsFieldNumber + static_cast<int>(lane);
}
int NoticeField(Lane lane) {
  return v1::Notice::kAllocationsFieldNumber + static_cast<int>(lane);
}

std::string Varint(size_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

Lines LinesOfLane(Lane lane, const v1::Notice& notice) {
  if (lane == Lane::kAllocations) return LinesOf(notice.allocations());
  if (lane == Lane::kApplications) return LinesOf(notice.applications());
  return LinesOf(notice.nodes());
}

}  // namespace

std::string Encoded(Lane lane, const std::string& entries) {
  return WithRequest(lane, [&](auto request) {
    ParseText(entries, request);
    return request.SerializeAsString();
  });
}

std::string Times(size_t count, const std::string& bytes) {
  std::string all;
  all.reserve(count * bytes.size());
  for (size_t i = 0; i < count; ++i) all += bytes;
  return all;
}

std::string Field(int number, const std::string& bytes) {
  return absl::StrCat(Varint(number * 8 + 2), Varint(bytes.size()), bytes);
}

std::string Padded(std::string message, size_t bytes) {
  const size_t left = bytes - message.size() - 1;
  message += Field(15, std::string(left - Varint(left).size(), ' '));
  EXPECT_EQ(message.size(), bytes);
  return message;
}

RawShim::RawShim(std::shared_ptr<grpc::Channel> channel, Wire wire,
                 std::string rm)
    : wire_(wire), rm_(std::move(rm)), channel_(std::move(channel)) {
  v1::SessionRequest message;
  auto& registration =
      *message.add_requests()->mutable_open()->mutable_registration();
  registration.set_rmid(rm_);
  registration.set_config(kTwoQueues);
  if (wire == Wire::kSession) {
    streams_[0] = std::make_unique<ByteStream>(*channel_, kSession);
    Write(Lane::kAllocations, message.SerializeAsString());
    streams_[0]->Read();
    return;
  }
  grpc::ClientContext context;
  si::v1::RegisterResourceManagerResponse response;
  EXPECT_TRUE(si::v1::Scheduler::Stub(channel_)
                  .RegisterResourceManager(&context, registration, &response)
                  .ok());
  const char* const methods[] = {kAllocations, kApplications, kNodes};
  for (size_t lane = 0; lane < streams_.size(); ++lane)
    streams_[lane] = std::make_unique<ByteStream>(*channel_, methods[lane]);
}

std::string RawShim::Wrap(Lane lane, const std::string& entries) const {
  if (wire_ == Wire::kSession)
    return Field(1, Field(RequestField(lane), entries));
  return entries + WithRequest(lane, [&](auto request) {
           request.set_rmid(rm_);
           return request.SerializeAsString();
         });
}

bool RawShim::Write(Lane lane, const std::string& message) {
  last_write_ = absl::Now();
  return StreamOf(lane).Write(Bytes(message));
}

Lines RawShim::Read(Lane lane, size_t count) {
  Lines lines;
  for (grpc::ByteBuffer buffer;
       lines.size() < count && StreamOf(lane).TryRead(buffer);) {
    grpc::Slice slice;
    EXPECT_TRUE(buffer.DumpToSingleSlice(&slice).ok());
    std::string bytes(slice.begin(), slice.end());
    if (wire_ == Wire::kStreams) {
      bytes = Field(1, Field(NoticeField(lane), bytes));
    } else if (absl::Now() > last_write_ + absl::Seconds(2)) {
      Write(lane, "");
    }
    v1::SessionResponse response;
    EXPECT_TRUE(response.ParseFromString(bytes));
    for (const v1::Notice& notice : response.notices()) {
      for (std::string& line : LinesOfLane(lane, notice))
        lines.push_back(std::move(line));
    }
  }
  return lines;
}

grpc::Status RawShim::Finish(Lane lane) {
  Read(lane, SIZE_MAX);
  return StreamOf(lane).Finish();
}

void RawShim::Cancel() {
  for (const auto& stream : streams_) {
    if (stream != nullptr) stream->Cancel();
  }
}

ByteStream& RawShim::StreamOf(Lane lane) {
  return *streams_[wire_ == Wire::kSession ? 0 : static_cast<size_t>(lane)];
}

void CappedServerTest::ServeWithin(size_t mebibytes,
                                   const LocalServerOptions& options) {
  // Never undone: after a write that had to wait, gRPC takes 10 s to shut down.
  grpc_init();
  Serve(options);
  calm_ = &Registered("calm");
  calm_->AddNode("node", 1000);
  calm_->AddApp("app");
  cap_.emplace(server_.process->pid(), mebibytes * limits::kMiB);
}

void CappedServerTest::ExpectCalmRmIsServed() {
  calm_->Place("app", absl::StrCat("task-", ++calm_asks_), 1);
}

INSTANTIATE_TEST_SUITE_P(Wires, BothWiresTest,
                         ::testing::Values(Wire::kStreams, Wire::kSession),
                         NameOfWire);

}  // namespace berth
