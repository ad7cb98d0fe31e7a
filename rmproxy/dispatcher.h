#ifndef BERTH_RMPROXY_DISPATCHER_H_
#define BERTH_RMPROXY_DISPATCHER_H_

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "core/config/reader.h"
#include "rmproxy/cluster_admin.h"
#include "rmproxy/executor.h"
#include "rmproxy/mailbox.h"
#include "rmproxy/token_broker.h"
#include "scheduler/cluster_context.h"

namespace berth {

// What the loop does: it serves the RMs in turn, moving events from their
// inboxes into the ClusterContext and replies into their outboxes, and sleeps
// until the next event or deadline.
//
// Except for NewMailbox(), it is used only from the executor's tasks, and the
// executor must stop before it is destroyed.
class Dispatcher {
 public:
  // How long an RM may have no stream, a full outbox, or an answer due.
  static constexpr absl::Duration kPatience = absl::Seconds(60);

  // Must not block. The answer is sent to the mailbox as a UserResolved event.
  using LookUpUser =
      std::function<void(std::string user, std::weak_ptr<Mailbox>)>;

  // `tokens` is needed if the options have pools.
  Dispatcher(Executor& executor, LookUpUser look_up_user,
             SchedulerOptions options = {}, TokenBroker* tokens = nullptr);
  ~Dispatcher();

  // For Register(). Any thread may call this.
  std::shared_ptr<Mailbox> NewMailbox(Delivery delivery);

  // Fills in `registration.config` from the administrators' queues or else from
  // `own_queues`. On success, closes the RM's former mailbox with ABORTED.
  absl::Status Register(Registration registration,
                        const ConfigReport& own_queues,
                        std::shared_ptr<Mailbox> mailbox);

  // An RM's own reload, after all that is in its inbox.
  absl::Status Reload(const std::string& rm, const ConfigReport& own_queues,
                      Tags extra_config);

  // As in ClusterAdmin.
  absl::StatusOr<std::vector<ReloadPreview>> PreviewQueues(
      const AdminQueues& queues);
  absl::Status SetQueues(AdminQueues queues);
  absl::Status ForgetRm(const std::string& rm);
  EventPage ReadEvents(int64_t start, int64_t count, Watcher watcher);
  std::vector<RmLoad> Loads() const;
  void WatchChanges(Watcher watcher);
  std::vector<UsageSample> TakeUsageSamples(bool all);
  void SetUsageHistory(const NewUsageHistory& history);
  HistoryBatch TakeHistory(size_t most, Watcher watcher);
  void SetControl(const Control& control);
  void SetPools(const NewPools& pools);

  void NoteFreed(const TokensFreed& freed);

  ClusterContext& cluster() { return cluster_; }

 private:
  // Where an RM stands with its checkpoints.
  enum class Checkpoints : uint8_t {
    // It keeps none.
    kOff,
    // Its restore has yet to come, or is under way.
    kAwaited,
    kRestoring,
    // The next commit replaces all its records.
    kRestored,
    // The last part that went out did not end its commit, or did.
    kCommitting,
    kCommitted,
  };

  struct Client {
    std::shared_ptr<Mailbox> mailbox;
    // What its own text gave, whether or not that is in force.
    absl::StatusOr<std::shared_ptr<const Config>> own_queues;
    // The time as its partitions know it. It never passes an item that is
    // still in the inbox, so that a busy loop costs no replay its wait.
    absl::Time now;
    std::optional<absl::Time> full_since;
    std::optional<absl::Time> unconnected_since;
    // Since when an answer has been due, with `answered` the last that came.
    std::optional<absl::Time> asked_since;
    uint64_t answered = 0;
    // How many passes in a row have ended with decisions left.
    uint64_t cut_short = 0;
    Checkpoints checkpoints = Checkpoints::kOff;
    // Nothing is decided before this request is handled. It was made while
    // the RM had no server, and timers must not overtake it.
    uint64_t decides_after = 0;
    // As the TokenBroker was last told.
    bool connected = false;
    LatencyHistogram delays;
  };

  void Wake();
  void Turn();
  // Returns when the RM needs its next turn, if nothing new comes.
  absl::Time Serve(const std::string& rm, Client& client);
  // Closes the mailbox of an RM that does not answer. Returns when to look
  // again.
  absl::Time WatchAnswers(const std::string& rm, Client& client,
                          absl::Time now);
  StepResult Step(const std::string& rm, const Client& client, Input input) {
    return cluster_.Step(rm, std::move(input), client.now, output_);
  }
  absl::Status CheckQueues(const AdminQueues& queues);
  absl::Status ReloadNow(const std::string& rm, Client& client,
                         const ConfigReport& own_queues, Tags extra_config);
  bool ApplyNext(const std::string& rm, Client& client);
  absl::Time Schedule(const std::string& rm, Client& client);
  // Takes one slice of the work. `checkpoint` is null after the first.
  void RestoreSome(const std::string& rm, Client& client,
                   std::shared_ptr<Checkpoint> checkpoint);
  // Sends the next part of a commit, if one is due. Returns whether the shim
  // then has all.
  bool Commit(const std::string& rm, Client& client);
  void Forward(const std::string& rm, Client& client, bool idle = false);
  // After any RM's extraConfig has come, changed or gone.
  void ApplyExtraConfig();
  void NotifyWatchers();

  Executor& executor_;
  const LookUpUser look_up_user_;
  TokenBroker* const tokens_;
  std::atomic<bool> turn_posted_ = false;
  ClusterContext cluster_;
  AdminQueues admin_queues_;
  absl::btree_map<std::string, Client> clients_;
  Output output_;

  EventSettings event_settings_;
  LogLevelOverride log_level_;
  // The number of the next event when the watchers were last called.
  int64_t announced_ = 0;
  std::vector<Watcher> event_watchers_;
  std::vector<Watcher> history_watchers_;
  // These are called after any turn.
  std::vector<Watcher> change_watchers_;
};

// The error for a request of an RM that must register first.
absl::Status NotRegistered(const std::string& rm);

}  // namespace berth

#endif  // BERTH_RMPROXY_DISPATCHER_H_
