#include "cli/serve/serve.h"

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "admin/config/config_service.h"
#include "admin/console/console.h"
#include "admin/history/admin_tokens.h"
#include "admin/history/history_routes.h"
#include "admin/http/server.h"
#include "admin/monitoring/exposition.h"
#include "admin/monitoring/monitoring.h"
#include "admin/quota/quota_routes.h"
#include "admin/routes/routes.h"
#include "cli/serve/encryption.h"
#include "cli/serve/hang_up.h"
#include "cli/serve/log.h"
#include "cli/serve/queues_option.h"
#include "cli/serve/settings_file.h"
#include "core/config/duration.h"
#include "core/text.h"
#include "quota/quota_services.h"
#include "quota/usage/usage_service.h"
#include "rmproxy/grpc/grpc_server.h"
#include "rmproxy/rm_proxy.h"
#include "spdlog/spdlog.h"
#include "store/data_directory.h"
#include "store/token_file.h"

namespace berth {
namespace {

// Threads inherit the mask, so these signals reach only sigwait().
sigset_t TakeSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  // A file size limit then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// The usual soft limit of 1,024 is less than the HTTP connections alone.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

struct Storage {
  std::unique_ptr<DataDirectory> directory;
  std::unique_ptr<Database> database;
  std::string admin_token;
  std::string client_token;
};

absl::StatusOr<Storage> OpenStorage(const std::string& data_dir) {
  const absl::StatusOr<std::filesystem::path> path =
      DataDirectory::Locate(data_dir);
  if (!path.ok()) return path.status();
  auto directory = DataDirectory::Lock(*path);
  if (!directory.ok()) return directory.status();
  auto database = Database::Open(*path / kDatabaseFile);
  if (!database.ok()) return database.status();
  absl::StatusOr<std::string> token = EnsureToken(*path / kAdminTokenFile);
  if (!token.ok()) return token.status();
  absl::StatusOr<std::string> client = EnsureToken(*path / kClientTokenFile);
  if (!client.ok()) return client.status();
  return Storage{.directory = *std::move(directory),
                 .database = *std::move(database),
                 .admin_token = *std::move(token),
                 .client_token = *std::move(client)};
}

SchedulerOptions SchedulerOptionsOf(const ServeOptions& options,
                                    const ServerSettings& settings) {
  // The store's own timeout comes first, and says more.
  SchedulerOptions result{
      .victim_wait = *ParseGoDuration(options.victim_wait),
      .token_wait = settings.store.timeout + absl::Seconds(1)};
  for (const PoolSettings& pool : settings.pools)
    result.pools[pool.name] = pool.quota;
  return result;
}

UsageCallers UsageCallersOf(const AccessPolicy& policy,
                            HistoryService& history) {
  return {.name_of =
              [&policy](const std::string& authorization) {
                return Identify(policy,
                                {.headers = {{"Authorization", authorization}}})
                    .name;
              },
          .note_report =
              [&history](const std::string& caller, const std::string& peer,
                         const std::string& cluster) {
                history.Audit({.caller = caller,
                               .peer = peer,
                               .workload = true,
                               .change = "report the usage of cluster " +
                                         Quoted(cluster)});
              }};
}

// Each part uses those above it, and so stops before them.
absl::Status RunServer(const ServeOptions& options,
                       const ServerSettings& settings, const Storage& storage,
                       const Encryption& encryption,
                       const std::optional<QueuesFile>& queues,
                       const sigset_t& signals, const ServerLog& log) {
  const HostPort http_address = *ParseHostPort(options.http);
  SharedQuotas shared(settings, *storage.database);
  RmProxy proxy(SchedulerOptionsOf(options, settings), &shared.broker());
  const auto quotas =
      ClusterQuotas::Start(settings, *storage.database, shared, proxy.admin());
  if (!quotas.ok()) return quotas.status();
  JobAdmission& admission = (*quotas)->admission();
  ConfigService config(*storage.database, proxy.admin());
  const auto started =
      HistoryService::Start(settings.history, *storage.database, proxy.admin());
  if (!started.ok()) return started.status();
  HistoryService& history = **started;
  const auto tokens = AdminTokens::Load(*storage.database);
  if (!tokens.ok()) return tokens.status();
  const AccessPolicy policy{
      .admin_token = storage.admin_token,
      .client_token = storage.client_token,
      .name_of_token = std::bind_front(&AdminTokens::NameOf, tokens->get()),
      .private_reads = options.private_reads,
      .cors_origins = options.cors_origins,
      .loopback_only = IsLoopback(http_address.host),
      .allowed_hosts = options.allowed_hosts};
  const auto usage_service =
      MakeUsageService(shared.usage(), UsageCallersOf(policy, history));
  Router router(policy, std::bind_front(&HistoryService::Audit, &history));
  AddRestRoutes(router, proxy.admin(),
                std::bind_front(ExplainJob, std::ref(admission)));
  AddHistoryRoutes(router, history, proxy.admin());
  AddControlRoutes(router, history, proxy.admin());
  AddTokenRoutes(router, **tokens);
  AddConfigRoutes(router, config);
  AddPoolRoutes(router, shared.pools());
  AddJobRoutes(router, admission);
  AddUsageHistoryRoutes(router, shared.usage(), proxy.admin());
  AddMonitoringRoutes(router, proxy.admin(), [&](Exposition& out) {
    AddQuotaMetrics(shared, admission, out);
    AddHistoryMetrics(history, proxy.admin(), out);
    out.Counter({"berth_log_lines_dropped_total",
                 "Log lines that standard error did not take."},
                {}, log.dropped_lines());
  });
  AddConsoleRoutes(router);

  const auto http = HttpServer::Listen(http_address, {}, encryption.http);
  if (!http.ok()) return http.status();
  // The queues go in after both ports are taken, or a failed start would store
  // a revision; and before any shim registers, or its own text would count for
  // a moment.
  const auto grpc =
      GrpcServer::Start(proxy,
                        absl::StartsWith(options.grpc, kUnixScheme)
                            ? options.grpc
                            : ParseHostPort(options.grpc)->ToString(),
                        {.tls = encryption.grpc,
                         .prepare = [&] { return config.Start(queues); },
                         .other_services = {usage_service.get()}});
  if (!grpc.ok()) return grpc.status();
  (*http)->Serve(
      [&router](const HttpRequest& request) { return router.Handle(request); },
      std::bind_front(HasToken, policy));
  spdlog::info("listening: grpc {}, http {}{}", (*grpc)->address(),
               encryption.http != nullptr ? "https://" : "",
               (*http)->address().ToString());

  int number = 0;
  while (sigwait(&signals, &number) == 0 && number == SIGHUP) {
    OnHangUp(options, config, shared.pools(), proxy.admin(), history);
  }
  spdlog::info("stopping on {}", number == SIGINT ? "SIGINT" : "SIGTERM");
  return absl::OkStatus();
}

}  // namespace

absl::Status Serve(const ServeOptions& options) {
  const ServerLog log(options.log_level);
  const absl::StatusOr<Encryption> encryption = SetUpEncryption(options);
  if (!encryption.ok()) return encryption.status();

  std::optional<QueuesFile> queues;
  if (!options.queues.empty()) {
    absl::StatusOr<QueuesFile> file = LoadQueues(options.queues);
    if (!file.ok()) return file.status();
    queues = *std::move(file);
  }
  const absl::StatusOr<ServerSettings> settings =
      LoadSettings(options.settings);
  if (!settings.ok()) return settings.status();
  // Only now, so that SIGINT can end a wait for a pipe above.
  const sigset_t signals = TakeSignals();
  RaiseDescriptorLimit();
  const absl::StatusOr<Storage> storage = OpenStorage(options.data_dir);
  absl::Status status = storage.ok()
                            ? RunServer(options, *settings, *storage,
                                        *encryption, queues, signals, log)
                            : storage.status();
  // The caller prints a failure, and may wait for a pipe that nobody reads.
  if (!status.ok()) pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return status;
}

}  // namespace berth
