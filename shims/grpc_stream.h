#ifndef BERTH_SHIMS_GRPC_STREAM_H_
#define BERTH_SHIMS_GRPC_STREAM_H_

#include <grpcpp/client_context.h>
#include <grpcpp/support/client_callback.h>

#include <cstddef>
#include <deque>
#include <mutex>
#include <utility>

namespace berth {

// One bidirectional call that always reads and queues its writes. It tells its
// owner, on gRPC's threads and with no lock held:
//
//   Received(Response)    for each response, in order;
//   Sent(size_t bytes)    when a request has left the queue;
//   Ended(grpc::Status)   once and last, after which it may be destroyed.
template <typename Owner, typename Request, typename Response>
class GrpcStream final : public grpc::ClientBidiReactor<Request, Response> {
 public:
  explicit GrpcStream(Owner& owner) : owner_(owner) {}

  // For binding the call, before Start().
  grpc::ClientContext* context() { return &context_; }

  void Start() {
    // Writes begin outside gRPC's reactions, so the call must be held open
    // until there can be no more.
    this->AddHold();
    this->StartRead(&response_);
    this->StartCall();
  }

  // Thread-safe. Once the call is ending, the request is dropped.
  void Send(Request request, size_t bytes) {
    std::unique_lock lock(mutex_);
    if (reads_over_ || writes_over_) return;
    queue_.push_back({std::move(request), bytes});
    if (queue_.size() > 1) return;
    const Request* next = &queue_.front().request;
    lock.unlock();
    this->StartWrite(next);
  }

  // Thread-safe.
  void Cancel() { context_.TryCancel(); }

 private:
  struct Queued {
    Request request;
    size_t bytes;
  };

  void OnWriteDone(bool ok) override {
    std::unique_lock lock(mutex_);
    const size_t bytes = queue_.front().bytes;
    queue_.pop_front();
    writes_over_ = !ok || reads_over_;
    if (writes_over_) queue_.clear();
    const Request* next = queue_.empty() ? nullptr : &queue_.front().request;
    const bool last = reads_over_;
    lock.unlock();

    owner_.Sent(bytes);
    if (next != nullptr) this->StartWrite(next);
    if (last) this->RemoveHold();
  }

  void OnReadDone(bool ok) override {
    if (ok) {
      owner_.Received(std::exchange(response_, {}));
      this->StartRead(&response_);
      return;
    }
    std::unique_lock lock(mutex_);
    reads_over_ = true;
    const bool last = queue_.empty();
    lock.unlock();
    if (last) this->RemoveHold();
  }

  void OnDone(const grpc::Status& status) override { owner_.Ended(status); }

  Owner& owner_;
  grpc::ClientContext context_;
  Response response_;

  std::mutex mutex_;
  // The first is being written.
  std::deque<Queued> queue_;
  bool reads_over_ = false;
  bool writes_over_ = false;
};

}  // namespace berth

#endif  // BERTH_SHIMS_GRPC_STREAM_H_
