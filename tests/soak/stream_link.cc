// The three streams of si.v1, carried as Stream and RmStreams carry them.

#include <optional>
#include <utility>

#include "rmproxy/wire/decode.h"
#include "rmproxy/wire/encode.h"
#include "tests/soak/link.h"

namespace berth::soak {
namespace {

template <typename Message>
Message Parse(const std::string& bytes) {
  Message message;
  Require(message.ParseFromString(bytes), "a message cannot be decoded");
  return message;
}

class StreamLink final : public Link {
 public:
  StreamLink(Site& site, std::string rm, LinkUser& user)
      : Link(site, std::move(rm), user, Delivery::kPaced) {}

  void Send(const v1::Request& request) override {
    if (!open_) return;
    if (request.has_allocations())
      Write(Lane::kAllocations, request.allocations(), request);
    if (request.has_applications())
      Write(Lane::kApplications, request.applications(), request);
    if (request.has_nodes()) Write(Lane::kNodes, request.nodes(), request);
  }

  // The streams have no such request, so this is the call of the C++ API.
  void Reload(const std::string& queues) override {
    if (!open_) return;
    site_.server->loop.Post([this, queues] {
      Configured(
          site_.server->dispatcher.Reload(rm_, ReadConfig(queues), {}).ok(),
          queues);
    });
  }

  void Leave(absl::Duration duration) override {
    if (!open_) return;
    stage_.Count("fault: shim closes its streams");
    SetAway(true);
    dialer_.SetTimer(stage_.now() + duration, [this] { SetAway(false); });
  }

 private:
  void SetAway(bool away) {
    away_ = away;
    mailbox_->SetConnected(!away);
  }

  void Registered() override {
    mailbox_->SetConnected(true);
    mailbox_->SetExpress([this](Batch batch) { Respond(std::move(batch)); });
    ToShim(0, [this] {
      open_ = true;
      user_.Recover();
    });
  }

  void Dropped() override {
    if (mailbox_ == nullptr) return;
    mailbox_->SetExpress(nullptr);
    mailbox_->SetConnected(false);
  }

  // The streams have no order among them, so the books take each request at the
  // server's door, and give it a number.
  void Write(Lane lane, const google::protobuf::Message& body,
             const v1::Request& request) {
    ToServer(static_cast<size_t>(lane),
             [this, lane, request, bytes = body.SerializeAsString()] {
               Decoded decoded = Read(lane, bytes);
               // A mailbox that is closed is the writer's to report.
               if (mailbox_
                       ->Send({.event = std::move(decoded.event),
                               .bytes = decoded.bytes,
                               .numbered = true})
                       .ok())
                 books_.NoteSent(request);
             });
  }

  static Decoded Read(Lane lane, const std::string& bytes) {
    if (lane == Lane::kNodes)
      return Decode(Parse<si::v1::NodeRequest>(bytes), bytes.size());
    if (lane == Lane::kApplications)
      return Decode(Parse<si::v1::ApplicationRequest>(bytes), bytes.size());
    return Decode(Parse<si::v1::AllocationRequest>(bytes), bytes.size());
  }

  // With every lane ready, TakeBatch() does not wait.
  void Pump() override {
    if (mailbox_->state().outbox_bytes == 0) return;
    for (const Lane lane :
         {Lane::kAllocations, Lane::kApplications, Lane::kNodes})
      mailbox_->SetReady(lane);
    Respond(*mailbox_->TakeBatch());
  }

  void Respond(Batch batch) {
    const Lane lane = batch.lane;
    EncodeNotices({batch}, [&](const v1::SessionResponse& response) {
      NoteTaken(response);
    });
    std::string bytes;
    EncodeResponse(std::move(batch), [&](const auto& response) {
      bytes = response.SerializeAsString();
    });
    ToShim(static_cast<size_t>(lane), [this, lane, bytes = std::move(bytes)] {
      mailbox_->SetReady(lane);
      if (lane == Lane::kNodes) {
        user_.UpdateNode(Parse<si::v1::NodeResponse>(bytes));
      } else if (lane == Lane::kApplications) {
        user_.UpdateApplication(Parse<si::v1::ApplicationResponse>(bytes));
      } else {
        user_.UpdateAllocation(Parse<si::v1::AllocationResponse>(bytes));
      }
    });
  }
};

}  // namespace

std::unique_ptr<Link> MakeStreamLink(Site& site, std::string rm,
                                     LinkUser& user) {
  return std::make_unique<StreamLink>(site, std::move(rm), user);
}

}  // namespace berth::soak
