#include "rmproxy/grpc/session_roll.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "core/limits.h"
#include "rmproxy/rm_proxy.h"

namespace berth {

absl::StatusOr<std::shared_ptr<Mailbox>> SessionRoll::Register(
    RmProxy& proxy, const v1::Open& open, std::shared_ptr<Recipient> recipient,
    LocalUser user) {
  if (open.incarnation().size() > limits::kNameBytes) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the incarnation is past the limit of %d bytes", limits::kNameBytes));
  }
  absl::erase_if(latest_, [](const auto& entry) {
    return entry.second.mailbox.expired();
  });
  const std::string& rm = open.registration().rmid();
  if (const auto known = latest_.find(rm);
      known != latest_.end() && !open.incarnation().empty() &&
      known->second.incarnation == open.incarnation() &&
      known->second.attempt > open.attempt()) {
    return absl::FailedPreconditionError(
        absl::StrFormat("attempt %d has come after attempt %d", open.attempt(),
                        known->second.attempt));
  }

  absl::StatusOr<std::shared_ptr<Mailbox>> mailbox =
      proxy.Register(open.registration(),
                     {.predicates = open.predicates(),
                      .scheduling_states = open.scheduling_states(),
                      .events = open.events()},
                     std::move(recipient), Delivery::kInOrder);
  if (mailbox.ok())
    latest_[rm] = {.incarnation = open.incarnation(),
                   .attempt = open.attempt(),
                   .mailbox = *mailbox,
                   .owner = user};
  return mailbox;
}

absl::Status SessionRoll::CheckMayReplace(const std::string& rm,
                                          LocalUser user) const {
  const auto known = latest_.find(rm);
  if (known == latest_.end()) return absl::OkStatus();
  const std::shared_ptr<Mailbox> mailbox = known->second.mailbox.lock();
  if (mailbox == nullptr || !mailbox->cause().ok()) return absl::OkStatus();
  return CheckOwner(user, known->second.owner, rm);
}

}  // namespace berth
