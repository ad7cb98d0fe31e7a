berth_library(history
  admin_tokens.cc
  amounts.cc
  audit_table.cc
  control_routes.cc
  control_table.cc
  history_routes.cc
  history_service.cc
  run_queries.cc
  run_writer.cc)
target_link_libraries(berth_history
  PUBLIC berth_quota_routes ${BERTH_SQLITECPP} SQLite::SQLite3
  PRIVATE OpenSSL::Crypto spdlog::spdlog)
