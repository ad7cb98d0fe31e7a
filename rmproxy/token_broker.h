#ifndef BERTH_RMPROXY_TOKEN_BROKER_H_
#define BERTH_RMPROXY_TOKEN_BROKER_H_

#include <cstdint>
#include <functional>
#include <string>

#include "scheduler/model/token.h"

namespace berth {

// Gets and keeps the tokens of tagged asks. The loop calls it, so no method may
// wait. Calls about one token take effect in the order made, even where a
// release has to be tried again.
//
// A token that is kept for an RM has no lease, so it outlasts any absence of
// the shim or of this server. It gets one once it is known to be left over.
class TokenBroker {
 public:
  virtual ~TokenBroker() = default;

  // Calls `done` once, on any thread, within the store's timeout. A granted
  // token is kept for `rm` until Release() or Forget().
  virtual void Acquire(const std::string& rm, AskToken token,
                       std::function<void(TokenVerdict)> done) = 0;
  // Takes and keeps the token of a replayed allocation, whatever the limits.
  virtual void Restore(const std::string& rm, AskToken token) = 0;
  // Tries until it succeeds. It also follows a kStoreDown, since the store may
  // have granted the token all the same.
  virtual void Release(const std::string& rm, AskToken token) = 0;

  // Whether so many of the RM's calls are unanswered that it must make no more
  // for now. That ends within the store's timeout.
  virtual bool IsBehind(const std::string& /*rm*/) { return false; }

  // While an RM is connected, this server has the last word on its tokens: it
  // takes those that are missing, and lets those that it does not keep lapse.
  // Otherwise the RM may have moved to another server, and they are left alone.
  virtual void SetConnected(const std::string& rm, bool connected) = 0;
  // Lets all the RM's tokens lapse, whichever server took them, unless they are
  // acquired or restored again within the lease. It is then not connected.
  virtual void Forget(const std::string& rm) = 0;
  // Whether the store had tokens of the RM, without a lease, when it was last
  // read.
  virtual bool HasTokensOf(const std::string& /*rm*/) { return false; }

  // `listener` is called, on any thread, whenever this process has taken tokens
  // out of a pool, for whatever caller or cause, or finds that another has. It
  // does not wait. When this returns, the former listener is no longer running.
  // Not from the loop.
  using FreedListener =
      std::function<void(const std::string& pool, int64_t count)>;
  virtual void SetListener(FreedListener listener) = 0;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_TOKEN_BROKER_H_
