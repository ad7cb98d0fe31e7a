berth_library(quota_routes
  body.cc
  job_routes.cc
  pool_routes.cc
  quota_metrics.cc
  report_json.cc
  usage_history_routes.cc)
target_link_libraries(berth_quota_routes PUBLIC berth_monitoring berth_quota)
