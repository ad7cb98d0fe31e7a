#include "rmproxy/response_writer.h"

#include <pthread.h>

#include <utility>

#include "rmproxy/wire/decode.h"
#include "rmproxy/wire/encode.h"
#include "si-proto/notices.h"
#include "si-proto/reporter.h"

namespace berth {
namespace {

class CallbackRecipient final : public Recipient {
 public:
  explicit CallbackRecipient(std::shared_ptr<ResourceManagerCallback> callback)
      : callback_(std::move(callback)) {}

  void Serve(const std::shared_ptr<Mailbox>& mailbox) override {
    {
      Reporter reporter(*callback_, Mailbox::kOutboxBytes,
                        [&] { return mailbox->cause().ok(); });
      while (std::optional<Batch> batch = mailbox->TakeBatch())
        Deliver(*std::move(batch), *mailbox, reporter);
    }
    if (const absl::Status cause = mailbox->cause(); IsLoss(cause))
      callback_->RegistrationLost(cause);
  }

 private:
  void Deliver(Batch batch, Mailbox& mailbox, Reporter& reporter) {
    std::vector<Batch> batches;
    batches.push_back(std::move(batch));
    EncodeNotices(std::move(batches), [&](const v1::SessionResponse& response) {
      for (const v1::Notice& notice : response.notices()) {
        // Once the registration has ended, the room is no longer held.
        if (!mailbox.cause().ok()) return;
        CallBack(
            notice, *callback_,
            [&](const v1::Answer& answer) {
              mailbox
                  .Send(ShimAnswers{{DecodeAnswer(answer)}}, sizeof(ShimAnswer))
                  .IgnoreError();
            },
            &reporter);
      }
    });
  }

  const std::shared_ptr<ResourceManagerCallback> callback_;
};

}  // namespace

bool IsLoss(const absl::Status& cause) {
  return absl::IsResourceExhausted(cause) ||
         absl::IsFailedPrecondition(cause) || absl::IsDeadlineExceeded(cause);
}

std::shared_ptr<Recipient> RecipientFor(
    std::shared_ptr<ResourceManagerCallback> callback) {
  return std::make_shared<CallbackRecipient>(std::move(callback));
}

ResponseWriter::ResponseWriter(std::shared_ptr<Mailbox> mailbox,
                               std::shared_ptr<Recipient> recipient)
    : thread_([this, mailbox = std::move(mailbox),
               recipient = std::move(recipient)]() mutable {
        pthread_setname_np(pthread_self(), "berth-writer");
        std::exchange(recipient, nullptr)->Serve(mailbox);
        finished_ = true;
      }) {}

}  // namespace berth
