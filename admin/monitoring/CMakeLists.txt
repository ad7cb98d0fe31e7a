berth_library(monitoring
  cluster_sample.cc
  event_json.cc
  event_routes.cc
  event_search.cc
  event_stream.cc
  exposition.cc
  metrics.cc
  monitoring.cc)
target_link_libraries(berth_monitoring PUBLIC berth_admin PkgConfig::PROMETHEUS)
