#ifndef BERTH_TESTS_SOAK_FAULTY_STORE_H_
#define BERTH_TESTS_SOAK_FAULTY_STORE_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "store/database.h"
#include "store/shared_store.h"
#include "tests/soak/stage.h"

namespace berth::soak {

// The real SQLite store, behind injected faults. It keeps its own list of the
// tokens, and checks each verdict of the store against that.
class FaultyStore final : public SharedStore {
 public:
  enum class Trouble { kErrors, kErrorsAfterCommit, kEither, kDisconnected };
  // When each token's lease ends.
  using Leases = std::map<std::string, absl::Time>;

  FaultyStore(Stage& stage, Database& database);

  // The trouble lasts that long, or until the stage is calm.
  void Begin(Trouble trouble, absl::Duration duration);
  // Makes SQLite itself refuse all writes, those of job admission too.
  void SetDiskFull(bool full);
  // For trouble that the store does not see, such as a stalled caller.
  void NoteTroubleUntil(absl::Time time);
  absl::Time last_trouble() const { return last_trouble_; }
  // When a call that is first made at `time` gets through at the latest.
  absl::Time CalmFrom(absl::Time time) const;

  // By the pools' keys. Some may have ended.
  const std::map<std::string, Leases>& pools() const { return pools_; }

  std::vector<absl::StatusOr<TokenResult>> Apply(
      absl::Span<const TokenCall> calls) override;
  absl::StatusOr<ClusterRecords> ReadClusters() override;
  absl::StatusOr<bool> ChangeClusters(
      absl::Span<const ClusterChange> changes) override;
  bool connected() const override {
    return !troubled() || trouble_ != Trouble::kDisconnected;
  }
  absl::Status Connect() override;

 private:
  enum class Fate { kSucceeds, kFails, kFailsAfterCommit };

  bool troubled() const { return stage_.stormy() && stage_.now() < until_; }
  Fate NextFate();
  void Follow(const TokenCall& call, const TokenResult& result);

  Stage& stage_;
  Database& database_;
  const std::unique_ptr<SharedStore> real_;
  Trouble trouble_ = Trouble::kErrors;
  absl::Time until_ = absl::InfinitePast();
  absl::Time last_trouble_ = absl::InfinitePast();
  // When each spell of trouble began and ended.
  std::map<absl::Time, absl::Time> spells_;
  std::map<std::string, Leases> pools_;
};

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_FAULTY_STORE_H_
