berth_library(admin
  config/config_service.cc
  config/file_bytes.cc
  config/queues_file.cc
  config/revision_log.cc
  http/access.cc
  http/address.cc
  http/connection.cc
  http/gzip.cc
  http/message.cc
  http/responses.cc
  http/router.cc
  http/server.cc
  http/target.cc
  http/tls.cc
  # In a batch with the routes, clang-tidy would see into Boost.JSON and object to it.
  json/json.cc
  json/allocation_json.cc
  json/application_json.cc
  json/config_document.cc
  json/config_json.cc
  json/node_json.cc
  json/partition_json.cc
  json/queue_json.cc
  json/units.cc
  json/usage_json.cc
  json/yaml_text.cc
  routes/application_routes.cc
  routes/cluster_routes.cc
  routes/config_routes.cc
  routes/explain_routes.cc
  routes/forecasts.cc
  routes/list_options.cc
  routes/node_routes.cc
  routes/partition_reader.cc
  routes/queue_routes.cc
  routes/routes.cc
  routes/status_routes.cc
  routes/usage_routes.cc
  status/health.cc
  status/history.cc)
target_link_libraries(berth_admin
  PUBLIC berth_rmproxy berth_store Boost::headers
  PRIVATE absl::int128 absl::synchronization Boost::url OpenSSL::SSL
    spdlog::spdlog Threads::Threads yaml-cpp ZLIB::ZLIB)

add_subdirectory(console)
add_subdirectory(history)
add_subdirectory(monitoring)
add_subdirectory(quota)
