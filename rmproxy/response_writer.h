#ifndef BERTH_RMPROXY_RESPONSE_WRITER_H_
#define BERTH_RMPROXY_RESPONSE_WRITER_H_

#include <atomic>
#include <memory>
#include <thread>

#include "rmproxy/mailbox.h"
#include "si-proto/scheduler_api.h"

namespace berth {

// Whoever takes the responses of one registration.
class Recipient {
 public:
  virtual ~Recipient() = default;

  // Takes batches until the mailbox is closed. It may block.
  virtual void Serve(const std::shared_ptr<Mailbox>& mailbox) = 0;
};

// Whether a shim must be told why its mailbox was closed. The other causes are
// its own doing, or the program's.
bool IsLoss(const absl::Status& cause);

// Makes the calls of `callback`, and sends its answers back.
std::shared_ptr<Recipient> RecipientFor(
    std::shared_ptr<ResourceManagerCallback> callback);

// The thread that encodes and delivers one registration's responses, so that
// neither holds up the loop or another RM. It ends when the mailbox is closed,
// and the destructor waits for that.
class ResponseWriter {
 public:
  ResponseWriter(std::shared_ptr<Mailbox> mailbox,
                 std::shared_ptr<Recipient> recipient);

  bool finished() const { return finished_; }

 private:
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_RESPONSE_WRITER_H_
