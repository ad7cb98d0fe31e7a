#include "admin/config/config_service.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/config/reader.h"
#include "core/text.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

template <typename Texts>
AdminQueues QueuesOf(const InForce& state, const Texts& texts) {
  const auto text = [&](int64_t number) {
    return number == 0 ? nullptr : texts.at(number);
  };
  AdminQueues queues = {.for_all = text(state.for_all)};
  for (const auto& [rm, number] : state.by_rm) queues.by_rm[rm] = text(number);
  return queues;
}

// What a reload would do to an RM without nodes or work. Null is no queues.
absl::StatusOr<ReloadPreview> PreviewIdle(std::shared_ptr<const Config> from,
                                          const Config* to) {
  constexpr char kRm[] = "idle";
  const auto none = std::make_shared<const Config>();
  if (from == nullptr) from = none;
  if (to == nullptr) to = none.get();
  ClusterContext context;
  Output unread;
  absl::Status fault = context
                           .Step(kRm, Registration{.config = std::move(from)},
                                 absl::UnixEpoch(), unread)
                           .fault;
  if (fault.ok()) fault = context.CheckReload(kRm, *to);
  if (!fault.ok()) return absl::InvalidArgumentError(fault.message());
  return PreviewReload(kRm, context.Partitions(), *to);
}

void LogRevision(const Revision& revision) {
  spdlog::info("queues: revision {} ({}) for {}: {}", revision.number,
               revision.source,
               revision.rm.empty() ? "all RMs" : "RM " + Quoted(revision.rm),
               revision.restores.has_value()
                   ? absl::StrCat("back to revision ", *revision.restores)
                   : Quoted(revision.file_name));
}

}  // namespace

absl::Status ConfigService::Start(const std::optional<QueuesFile>& file) {
  const std::lock_guard lock(mutex_);
  absl::StatusOr<std::vector<Revision>> stored = LoadRevisions(database_);
  if (!stored.ok()) return stored.status();
  log_ = RevisionLog(*std::move(stored));

  if (file.has_value()) {
    const absl::StatusOr<bool> old = IsAsLastRecorded(*file);
    if (!old.ok()) return old.status();
    if (!*old) {
      return Change({.source = kSourceStart}, &*file, /*dry_run=*/false)
          .status();
    }
  }
  in_force_ = log_.After(log_.latest());
  absl::StatusOr<Texts> texts = LoadTexts(in_force_, {});
  if (!texts.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        texts.status().message(),
        "\nstart with a corrected file in --queues to replace it"));
  }
  texts_ = *std::move(texts);
  if (file.has_value() &&
      in_force_ != InForce{.for_all = log_.LastOfQueuesFile()->number}) {
    spdlog::info(
        "queues: {} is unchanged, so revision {} outranks it; SIGHUP puts the "
        "file in force",
        Quoted(file->name), log_.latest());
  }
  return cluster_.SetQueues(QueuesOf(in_force_, texts_));
}

absl::StatusOr<ChangeOutcome> ConfigService::Reread(const QueuesFile& file) {
  const std::lock_guard lock(mutex_);
  // A new content is recorded even if it is in force already. Otherwise the
  // next start would find it new, and put it over whatever came since.
  absl::StatusOr<bool> same = IsAsLastRecorded(file);
  if (same.ok() && *same) same = IsInForce(file, "");
  if (!same.ok()) return same.status();
  if (*same) return PreviewUnchanged("");
  return Change({.source = kSourceSighup}, &file, /*dry_run=*/false);
}

absl::StatusOr<ChangeOutcome> ConfigService::Apply(
    const QueuesFile& file, const ChangeOptions& options) {
  const std::lock_guard lock(mutex_);
  const absl::StatusOr<bool> same = IsInForce(file, options.rm);
  if (!same.ok()) return same.status();
  if (*same) return PreviewUnchanged(options.rm);
  return Change({.source = kSourceApply, .rm = options.rm}, &file,
                options.dry_run);
}

absl::StatusOr<ChangeOutcome> ConfigService::RollBack(
    std::optional<int64_t> revision, const ChangeOptions& options) {
  const std::lock_guard lock(mutex_);
  std::optional<Revision> next =
      Revision{.rm = options.rm, .restores = revision};
  if (!revision.has_value()) {
    next = log_.StepBack(options.rm);
  } else if (absl::Status fault = CheckNumber(*revision); !fault.ok()) {
    return fault;
  }
  if (!next.has_value()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "there is nothing to roll back: no administrator's queues are in force",
        options.rm.empty() ? "" : " for RM " + Quoted(options.rm)));
  }
  if (log_.With(*next) == in_force_) return PreviewUnchanged(options.rm);
  next->source = kSourceRollback;
  return Change(*std::move(next), nullptr, options.dry_run);
}

std::vector<Standing> ConfigService::Standings() {
  const std::lock_guard lock(mutex_);
  std::vector<Standing> standings;
  if (in_force_.for_all != 0) standings.emplace_back();
  cluster_.Inspect([&](ClusterContext& context) {
    for (const Registration* registration : context.Registrations()) {
      standings.push_back({.rm = registration->rm,
                           .registered = true,
                           .config = registration->config});
    }
  });
  for (const auto& [rm, number] : in_force_.by_rm) {
    if (number != 0 && std::ranges::count(standings, rm, &Standing::rm) == 0) {
      standings.push_back({.rm = rm});
    }
  }
  for (Standing& standing : standings) {
    if (const int64_t number = in_force_.For(standing.rm); number != 0) {
      standing.revision = log_.Get(number);
      standing.config = texts_.at(number);
    }
  }
  return standings;
}

absl::StatusOr<Standing> ConfigService::Recall(int64_t revision) {
  const std::lock_guard lock(mutex_);
  if (absl::Status fault = CheckNumber(revision); !fault.ok()) return fault;
  const std::string rm = revision == 0 ? "" : log_.Get(revision).rm;
  const int64_t number = log_.After(revision).For(rm);
  if (number == 0) {
    return absl::NotFoundError(absl::StrFormat(
        "revision %d means the shims' own queues, which are not stored",
        revision));
  }
  absl::StatusOr<std::shared_ptr<const Config>> config = LoadText(number);
  if (!config.ok()) return config.status();
  return Standing{
      .rm = rm, .revision = log_.Get(number), .config = *std::move(config)};
}

RevisionLog ConfigService::History() {
  const std::lock_guard lock(mutex_);
  return log_;
}

absl::Status ConfigService::CheckNumber(int64_t revision) const {
  if (revision >= 0 && revision <= log_.latest()) return absl::OkStatus();
  return absl::NotFoundError(absl::StrFormat(
      "there is no revision %d; the latest is %d", revision, log_.latest()));
}

// The checksum leaves out some bytes, so it only rules a match out.
absl::StatusOr<bool> ConfigService::HasBytes(int64_t revision,
                                             const QueuesFile& file) {
  if (revision == 0 || log_.Get(revision).checksum != file.config->checksum) {
    return false;
  }
  const absl::StatusOr<std::string> bytes =
      LoadRevisionText(database_, revision);
  if (!bytes.ok()) return bytes.status();
  return *bytes == file.bytes;
}

absl::StatusOr<bool> ConfigService::IsInForce(const QueuesFile& file,
                                              const std::string& rm) {
  if (rm.empty() && !in_force_.by_rm.empty()) return false;
  return HasBytes(in_force_.For(rm), file);
}

absl::StatusOr<bool> ConfigService::IsAsLastRecorded(const QueuesFile& file) {
  const Revision* last = log_.LastOfQueuesFile();
  return HasBytes(last == nullptr ? 0 : last->number, file);
}

absl::StatusOr<std::shared_ptr<const Config>> ConfigService::LoadText(
    int64_t revision) {
  const absl::StatusOr<std::string> bytes =
      LoadRevisionText(database_, revision);
  if (!bytes.ok()) return bytes.status();
  const ConfigReport report = ReadConfig(*bytes, log_.Get(revision).file_name);
  if (report.config != nullptr) return report.config;
  return absl::FailedPreconditionError(
      absl::StrFormat("the stored revision %d does not load:\n%s", revision,
                      report.status().message()));
}

absl::StatusOr<ConfigService::Texts> ConfigService::LoadTexts(
    const InForce& state, Texts known) {
  Texts texts = {{state.for_all, nullptr}};
  for (const auto& entry : state.by_rm) texts[entry.second];
  texts.erase(0);
  for (auto& [number, config] : texts) {
    config = known[number];
    if (config != nullptr) continue;
    absl::StatusOr<std::shared_ptr<const Config>> loaded = LoadText(number);
    if (!loaded.ok()) return loaded.status();
    config = *std::move(loaded);
  }
  return texts;
}

absl::StatusOr<ChangeOutcome> ConfigService::Preview(
    const std::string& rm, const AdminQueues& queues) {
  absl::StatusOr<std::vector<ReloadPreview>> previews =
      cluster_.PreviewQueues(queues);
  if (!previews.ok()) return previews.status();
  ChangeOutcome outcome = {.previews = *std::move(previews)};
  if (!rm.empty()) {
    std::erase_if(outcome.previews,
                  [&](const ReloadPreview& other) { return other.rm != rm; });
  }
  if (outcome.previews.empty()) {
    absl::StatusOr<ReloadPreview> idle =
        PreviewIdle(QueuesOf(in_force_, texts_).For(rm), queues.For(rm).get());
    if (!idle.ok()) return idle.status();
    idle->rm = rm;
    outcome.previews.push_back(*std::move(idle));
    outcome.assumed = true;
  }
  return outcome;
}

absl::StatusOr<ChangeOutcome> ConfigService::PreviewUnchanged(
    const std::string& rm) {
  absl::StatusOr<ChangeOutcome> outcome =
      Preview(rm, QueuesOf(in_force_, texts_));
  if (outcome.ok()) outcome->unchanged = true;
  return outcome;
}

// `file` is null for a rollback.
absl::StatusOr<ChangeOutcome> ConfigService::Change(Revision next,
                                                    const QueuesFile* file,
                                                    bool dry_run) {
  const int64_t number = log_.latest() + 1;
  Texts known = texts_;
  if (file != nullptr) {
    next.file_name = file->name;
    next.checksum = file->config->checksum;
    known[number] = file->config;
  }
  InForce state = log_.With(next);
  absl::StatusOr<Texts> texts = LoadTexts(state, std::move(known));
  if (!texts.ok()) return texts.status();
  const AdminQueues queues = QueuesOf(state, *texts);

  absl::StatusOr<ChangeOutcome> outcome = Preview(next.rm, queues);
  if (!outcome.ok()) return outcome;
  if (!dry_run) {
    next.number = number;
    next.time = absl::FromUnixMillis(absl::ToUnixMillis(absl::Now()));
    absl::Status fault = Commit(
        next, file != nullptr ? absl::string_view(file->bytes) : "", queues);
    if (!fault.ok()) return fault;
    in_force_ = std::move(state);
    texts_ = *std::move(texts);
    LogRevision(next);
  }
  outcome->revision = std::move(next);
  return outcome;
}

// The store goes first, because a reload cannot be taken back: work may have
// been placed under it.
absl::Status ConfigService::Commit(const Revision& next,
                                   absl::string_view bytes,
                                   const AdminQueues& queues) {
  absl::Status fault = AppendRevision(database_, next, bytes);
  if (!fault.ok()) {
    return absl::UnavailableError(
        absl::StrCat("the queues are unchanged, because ", fault.message()));
  }
  log_.Append(next);
  fault = cluster_.SetQueues(queues);
  if (fault.ok()) return fault;

  // The preview passed, so a shim has registered or added resource types since.
  const Revision undo = {.number = next.number + 1,
                         .time = next.time,
                         .source = kSourceRollback,
                         .restores = next.number - 1};
  if (const absl::Status stuck = AppendRevision(database_, undo, "");
      !stuck.ok()) {
    return absl::UnavailableError(absl::StrFormat(
        "%s; revision %d is stored but not in force until the next start, "
        "because %s",
        fault.message(), next.number, stuck.message()));
  }
  log_.Append(undo);
  return fault;
}

}  // namespace berth
