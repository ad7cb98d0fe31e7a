berth_library(quota
  jobs/cluster_room.cc
  jobs/fit.cc
  jobs/job_admission.cc
  jobs/job_book.cc
  jobs/job_calls.cc
  jobs/job_kinds.cc
  jobs/job_request.cc
  jobs/round.cc
  kube_quantity.cc
  pools/pool_keeper.cc
  pools/token_pools.cc
  quota_services.cc
  setting_keys.cc
  settings.cc
  store_health.cc
  usage/reports.cc
  usage/snapshot.cc
  usage/usage_ledger.cc
  usage/usage_reporter.cc
  usage/usage_service.cc
  watchdog.cc)
target_link_libraries(berth_quota
  PUBLIC absl::int128 berth_rmproxy berth_store berth_usage_messages
  PRIVATE spdlog::spdlog)
