berth_test(store
  SOURCES released_databases_test.cc store_test.cc
  USES berth_local_server berth_store berth_usage_messages ${BERTH_SQLITECPP} SQLite::SQLite3)
