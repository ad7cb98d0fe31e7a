berth_library(store
  admission_records.cc
  backup.cc
  config_revisions.cc
  data_directory.cc
  database.cc
  migrations.cc
  pool_copy.cc
  redis_connection.cc
  redis_store.cc
  sqlite_store.cc
  token_file.cc
  wal_guard.cc)
target_link_libraries(berth_store
  PUBLIC berth_core absl::function_ref absl::span
  PRIVATE ${BERTH_SQLITECPP} SQLite::SQLite3 absl::cleanup PkgConfig::HIREDIS)
