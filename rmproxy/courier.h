#ifndef BERTH_RMPROXY_COURIER_H_
#define BERTH_RMPROXY_COURIER_H_

#include <atomic>
#include <memory>
#include <thread>

#include "rmproxy/mailbox.h"
#include "si-proto/scheduler_api.h"

namespace berth {

// The thread that encodes one registration's responses and calls its callback,
// so that neither holds up the loop or another RM. It ends when the mailbox is
// closed, and the destructor waits for that.
class Courier {
 public:
  Courier(std::shared_ptr<Mailbox> mailbox,
          std::shared_ptr<ResourceManagerCallback> callback);

  bool finished() const { return finished_; }

 private:
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_COURIER_H_
