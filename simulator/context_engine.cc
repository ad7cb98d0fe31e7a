#include "simulator/context_engine.h"

#include <optional>
#include <string>
#include <utility>

#include "scheduler/cluster_context.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

constexpr char kRm[] = "simulator";

class ContextEngine final : public Engine {
 public:
  absl::Status Register(std::shared_ptr<const Config> config) {
    if (config->partitions.empty()) {
      return absl::InvalidArgumentError("the queues have no partition");
    }
    const std::string first =
        QualifyPartition(kRm, config->partitions.front().name);
    absl::Status status = context_.Register(
        {.rm = kRm, .config = std::move(config)}, absl::UnixEpoch());
    if (context_.FindPartition(partition_) == nullptr) partition_ = first;
    return status;
  }

  void Apply(RmEvent event, absl::Time now, Output& out) override {
    context_.Apply(kRm, std::move(event), now, out);
  }

  void Schedule(absl::Time now, Output& out) override {
    context_.Schedule(kRm, now, out);
  }

  std::optional<absl::Time> NextDeadline() const override {
    return context_.NextDeadline(kRm);
  }

  std::string PartitionName() const override { return partition_; }

  std::string WhyPending(const std::string& application) override {
    const std::optional<ApplicationView> view =
        ViewApplication(*context_.FindPartition(partition_), application);
    if (!view.has_value() || view->asks.empty()) {
      return Engine::WhyPending(application);
    }
    return view->asks.front().obstacle;
  }

 private:
  ClusterContext context_;
  std::string partition_ = QualifyPartition(kRm, "default");
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> MakeContextEngine(
    std::shared_ptr<const Config> config) {
  auto engine = std::make_unique<ContextEngine>();
  if (absl::Status fault = engine->Register(std::move(config)); !fault.ok()) {
    return fault;
  }
  return std::unique_ptr<Engine>(std::move(engine));
}

}  // namespace berth
