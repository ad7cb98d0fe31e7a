#include "rmproxy/rm_proxy.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "core/config/reader.h"
#include "core/text.h"
#include "rmproxy/dispatcher.h"
#include "rmproxy/embedded_scheduler.h"
#include "rmproxy/event_loop.h"
#include "rmproxy/group_resolver.h"
#include "rmproxy/response_writer.h"
#include "rmproxy/wire/decode.h"

namespace berth {
namespace {

absl::Status Stopping() {
  return absl::UnavailableError("the scheduler is stopping");
}

Dispatcher::LookUpUser LookUpWith(GroupResolver& resolver) {
  return [&resolver](std::string user, const std::weak_ptr<Mailbox>& mailbox) {
    resolver.Resolve(mailbox, std::move(user), [mailbox](UserResolved answer) {
      // If the registration has ended, nobody waits for the
      // answer.
      if (const auto open = mailbox.lock())
        open->Send(std::move(answer), 0).IgnoreError();
    });
  };
}

}  // namespace

RmProxy::RmProxy(SchedulerOptions options, TokenBroker* tokens)
    : tokens_(tokens),
      loop_(std::make_unique<EventLoop>("berth-loop")),
      resolver_(std::make_unique<GroupResolver>()),
      dispatcher_(std::make_unique<Dispatcher>(*loop_, LookUpWith(*resolver_),
                                               std::move(options), tokens)),
      admin_(*loop_, *dispatcher_) {
  if (tokens_ == nullptr) return;
  tokens_->SetListener([this](const std::string& pool, int64_t count) {
    loop_->Post([this, freed = TokensFreed{pool, count}] {
      dispatcher_->NoteFreed(freed);
    });
  });
}

// Callbacks may still call in, so the loop runs until they have all returned.
// Asio throws only if a system call fails, and threads must not outlive this.
// NOLINTNEXTLINE(bugprone-exception-escape)
RmProxy::~RmProxy() {
  if (tokens_ != nullptr)
    tokens_->SetListener([](const std::string&, int64_t) {});
  std::vector<std::unique_ptr<ResponseWriter>> writers;
  loop_->Call([&] {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    for (const auto& mailbox : mailboxes_) mailbox.second->Close(Stopping());
    writers = std::move(writers_);
  });
  writers.clear();
  loop_->Stop();
}

absl::Status RmProxy::RegisterResourceManager(
    const si::v1::RegisterResourceManagerRequest& request,
    std::shared_ptr<ResourceManagerCallback> callback) {
  if (callback == nullptr)
    return absl::InvalidArgumentError("the callback is null");
  const CallbackOffers offers = callback->offers();
  return Register(request,
                  {.predicates = offers.predicates,
                   .scheduling_states = offers.scheduling_states,
                   .events = offers.events,
                   .assumptions = offers.assumptions},
                  RecipientFor(std::move(callback)), Delivery::kInOrder)
      .status();
}

absl::StatusOr<std::shared_ptr<Mailbox>> RmProxy::Register(
    const si::v1::RegisterResourceManagerRequest& request, ShimOffers offers,
    std::shared_ptr<Recipient> recipient, Delivery delivery) {
  const ConfigReport own_queues = ReadConfig(request.config());
  Registration registration{.rm = request.rmid(),
                            .build_info = DecodeTags(request.buildinfo()),
                            .extra_config = DecodeTags(request.extraconfig()),
                            .offers = offers};
  std::shared_ptr<Mailbox> mailbox = dispatcher_->NewMailbox(delivery);
  absl::Status status;
  // All on the loop, so that the last of two registrations wins everywhere.
  loop_->Call([&] {
    status = stopping_ ? Stopping()
                       : dispatcher_->Register(std::move(registration),
                                               own_queues, mailbox);
    if (!status.ok()) return;
    const std::lock_guard lock(mutex_);
    mailboxes_[request.rmid()] = mailbox;
    absl::erase_if(mailboxes_, [](const auto& entry) {
      return !entry.second->cause().ok();
    });
    std::erase_if(writers_,
                  [](const auto& writer) { return writer->finished(); });
    writers_.push_back(
        std::make_unique<ResponseWriter>(mailbox, std::move(recipient)));
  });
  if (status.ok()) return mailbox;
  spdlog::warn("RM {} cannot register: {}", Quoted(request.rmid()),
               std::string(status.message()));
  return status;
}

absl::Status RmProxy::UpdateAllocation(
    const si::v1::AllocationRequest& request) {
  return Send(request.rmid(),
              [&] { return Decode(request, request.ByteSizeLong()); });
}

absl::Status RmProxy::UpdateApplication(
    const si::v1::ApplicationRequest& request) {
  return Send(request.rmid(),
              [&] { return Decode(request, request.ByteSizeLong()); });
}

absl::Status RmProxy::UpdateNode(const si::v1::NodeRequest& request) {
  return Send(request.rmid(),
              [&] { return Decode(request, request.ByteSizeLong()); });
}

absl::Status RmProxy::TakeBack(const si::v1::AllocationRequest& request) {
  return Send(request.rmid(), [&] {
    return DecodeTakeBack(request.releases().allocationstorelease(),
                          request.rmid());
  });
}

absl::Status RmProxy::UpdateConfiguration(
    const si::v1::UpdateConfigurationRequest& request) {
  absl::Status status = FindMailbox(request.rmid()).status();
  if (!status.ok()) return status;
  OwnReload reload = DecodeReload(request);
  loop_->Call([&] {
    status = dispatcher_->Reload(request.rmid(), reload.queues,
                                 std::move(reload.extra_config));
  });
  return status;
}

absl::StatusOr<std::shared_ptr<Mailbox>> RmProxy::FindMailbox(
    const std::string& rm) {
  const std::lock_guard lock(mutex_);
  const auto found = mailboxes_.find(rm);
  if (found == mailboxes_.end() ||
      absl::IsResourceExhausted(found->second->cause()) ||
      absl::IsDeadlineExceeded(found->second->cause())) {
    return NotRegistered(rm);
  }
  return found->second;
}

template <typename Decode>
absl::Status RmProxy::Send(const std::string& rm, const Decode& decode) {
  const absl::StatusOr<std::shared_ptr<Mailbox>> mailbox = FindMailbox(rm);
  if (!mailbox.ok()) return mailbox.status();
  if (absl::Status fault = (*mailbox)->WaitForRoom(); !fault.ok()) return fault;
  Decoded decoded = decode();
  return (*mailbox)->Send(std::move(decoded.event), decoded.bytes);
}

std::unique_ptr<SchedulerApi> MakeEmbeddedScheduler() {
  return std::make_unique<RmProxy>();
}

}  // namespace berth
