#include "simulator/context_engine.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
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
    // Nobody reads its events.
    context_.journal().events.SetCapacity(0);
    Output unread;
    absl::Status status =
        context_
            .Step(kRm, Registration{.config = std::move(config)},
                  absl::UnixEpoch(), unread)
            .fault;
    partition_ = context_.FindPartition(QualifyPartition(kRm, "default"));
    if (partition_ == nullptr) partition_ = context_.FindPartition(first);
    return status;
  }

  void ResolveBareNames(const absl::flat_hash_set<std::string>& names) {
    const std::vector<RuleConfig>& rules =
        IdentityOf(*partition_).config->rules;
    if (rules.size() != 1 || rules[0].kind != RuleKind::kProvided ||
        rules[0].parent != nullptr)
      return;
    // Empty where two leaves have the name.
    absl::flat_hash_map<std::string, std::string> leaves;
    for (const std::string& path : QueuePaths(*partition_)) {
      const std::string name = path.substr(path.rfind('.') + 1);
      if (ViewQueue(*partition_, path)->leaf &&
          !leaves.emplace(name, path).second)
        leaves[name].clear();
    }
    for (const std::string& name : names) {
      const auto leaf = leaves.find(absl::AsciiStrToLower(name));
      if (leaf != leaves.end() && !leaf->second.empty())
        leaf_by_bare_name_[name] = leaf->second;
    }
  }

  void Apply(Input event, absl::Time now, Output& out) override {
    if (auto* update = std::get_if<ApplicationUpdate>(&event)) {
      for (NewApplication& application : update->added) Qualify(application);
    }
    context_.Step(kRm, std::move(event), now, out);
  }

  void Schedule(absl::Time now, Output& out) override {
    context_.Step(kRm, DecideNow{}, now, out);
  }

  std::optional<absl::Time> NextDeadline() const override {
    return context_.NextDeadline(kRm);
  }

  std::string PartitionName() const override {
    return IdentityOf(*partition_).qualified_name;
  }

  std::vector<std::string> Levels() const override {
    return IdentityOf(*partition_).config->root.settings.policy.topology;
  }

  std::string QueueOf(const std::string& application) override {
    return ViewQueueOf(*partition_, application);
  }

  std::string QueueFor(const NewApplication& application) override {
    NewApplication qualified = application;
    Qualify(qualified);
    return ViewQueuePlacement(*partition_, qualified).queue.value_or("");
  }

  std::optional<NamedResource> GuaranteeOf(const std::string& path) override {
    const std::optional<QueueView> queue = ViewQueue(*partition_, path);
    if (!queue.has_value()) return std::nullopt;
    return queue->settings.guaranteed;
  }

  NamedResource KeptIdle() const override { return ViewKeptIdle(*partition_); }

  std::string WhyPending(const std::string& application) override {
    const std::optional<ApplicationView> view =
        ViewApplication(*partition_, application);
    if (!view.has_value() || view->asks.empty()) {
      return Engine::WhyPending(application);
    }
    return view->asks.front().obstacle;
  }

 private:
  void Qualify(NewApplication& application) const {
    const auto path = leaf_by_bare_name_.find(application.queue);
    if (path != leaf_by_bare_name_.end()) application.queue = path->second;
  }

  // A trace's backlog may be as large as its file, which is the user's own.
  ClusterContext context_{
      {.most = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX}}};
  // Nothing is reloaded, so it stays.
  const Partition* partition_ = nullptr;
  absl::flat_hash_map<std::string, std::string> leaf_by_bare_name_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> MakeContextEngine(
    std::shared_ptr<const Config> config,
    const absl::flat_hash_set<std::string>& bare_names) {
  auto engine = std::make_unique<ContextEngine>();
  if (absl::Status fault = engine->Register(std::move(config)); !fault.ok()) {
    return fault;
  }
  engine->ResolveBareNames(bare_names);
  return std::unique_ptr<Engine>(std::move(engine));
}

}  // namespace berth
