#include "rmproxy/courier.h"

#include <pthread.h>

#include <utility>

#include "rmproxy/wire/encode.h"

namespace berth {

Courier::Courier(std::shared_ptr<Mailbox> mailbox,
                 std::shared_ptr<ResourceManagerCallback> callback)
    : thread_([this, mailbox = std::move(mailbox),
               callback = std::move(callback)]() mutable {
        pthread_setname_np(pthread_self(), "berth-courier");
        while (std::optional<Batch> batch = mailbox->TakeBatch()) {
          EncodeAndCall(*std::move(batch), *callback);
        }
        // The other causes are the shim's or the program's own doing.
        const absl::Status cause = mailbox->cause();
        if (absl::IsResourceExhausted(cause) ||
            absl::IsFailedPrecondition(cause))
          callback->RegistrationLost(cause);
        callback.reset();
        finished_ = true;
      }) {}

}  // namespace berth
