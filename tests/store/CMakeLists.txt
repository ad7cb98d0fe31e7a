berth_test(store
  SOURCES store_test.cc
  USES berth_local_server berth_store ${BERTH_SQLITECPP} SQLite::SQLite3)
