#ifndef BERTH_TESTS_SOAK_LINK_H_
#define BERTH_TESTS_SOAK_LINK_H_

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "rmproxy/mailbox.h"
#include "si-proto/scheduler_api.h"
#include "si-proto/shim.pb.h"
#include "tests/soak/books.h"
#include "tests/soak/server.h"

namespace berth::soak {

// A shim, as its link sees it.
class LinkUser : public ResourceManagerCallback {
 public:
  // The scheduler knows nothing, and the shim must replay.
  virtual void Recover() = 0;
};

// All between a shim and its mailbox. It stands in for gRPC and for the threads
// on both sides of it, and carries serialized messages with seeded delays.
class Link {
 public:
  virtual ~Link() = default;

  // What cannot be sent now is dropped, or left to the client's log.
  virtual void Send(const v1::Request& request) = 0;
  virtual void Reload(const std::string& queues) = 0;
  // The shim's process starts, or starts again.
  virtual void Start() { Cut(); }

  virtual bool can_take_back() const { return false; }
  // Whether nothing is on its way, in either direction.
  virtual bool idle() const;

  // Loses all that is on its way, and registers again after a while.
  void Cut();
  // These hold up one stream, the shim's reading, or both by closing all
  // streams, which a session cannot do.
  void Delay(absl::Duration duration);
  void Deafen(absl::Duration duration);
  virtual void Leave(absl::Duration /*duration*/) {}

  // After the loop has run.
  void Poll();

  // They are up to date while it is idle.
  const Books& books() const { return books_; }

  // Until then, tokens of an earlier registration may be left to lapse.
  absl::Time tokens_lapse_by() const;

 protected:
  Link(Site& site, std::string rm, LinkUser& user, Delivery delivery,
       bool checkpoints = false);

  // The server has a new mailbox.
  virtual void Registered() = 0;
  // Moves responses from the mailbox to the wire.
  virtual void Pump() = 0;
  // The connection is gone. The mailbox may be null.
  virtual void Dropped() = 0;
  // Between two steps of the scheduler, while the mailbox is open. By default,
  // the books are settled and compared whenever no notice is left in the
  // outbox.
  virtual void Audit(const Mailbox::State& state);
  // For that: what has been taken out of the outbox.
  void NoteTaken(const v1::SessionResponse& response);

  void ToServer(size_t stream, std::function<void()> read);
  void ToShim(size_t stream, std::function<void()> read);
  void Configured(bool ok, const std::string& queues);

  Site& site_;
  Stage& stage_;
  const std::string rm_;
  LinkUser& user_;
  Thread dialer_;
  std::shared_ptr<Mailbox> mailbox_;
  Books books_;
  const bool checkpoints_;
  // Whether the shim knows that it is registered.
  bool open_ = false;
  // Whether it has closed its streams.
  bool away_ = false;

 private:
  void Register();
  void Serve();

  const Delivery delivery_;
  const absl::Duration latency_;
  std::string queues_;
  // Since the books were last settled, and the queues that were in force then.
  std::vector<v1::Notice> taken_;
  SessionProgress settled_;
  std::shared_ptr<const Config> settled_under_;
  Thread courier_;
  std::deque<Thread> up_;
  std::deque<Thread> down_;
  uint64_t attempt_ = 0;
  bool ever_registered_ = false;
  absl::Time registered_again_ = absl::InfinitePast();
};

// The three streams of si.v1.
std::unique_ptr<Link> MakeStreamLink(Site& site, std::string rm,
                                     LinkUser& user);
// The Session stream: with the C++ client's recovery from checkpoints, or with
// a replay after each break.
std::unique_ptr<Link> MakeSessionLink(Site& site, std::string rm,
                                      LinkUser& user, bool checkpoints);

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_LINK_H_
