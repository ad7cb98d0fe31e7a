berth_library(redis_server redis_server.cc)
target_link_libraries(berth_redis_server PUBLIC berth_local_server berth_store)

berth_test(quota
  SOURCES admission_test.cc database_test.cc keeper_test.cc pools_test.cc redis_test.cc
    settings_test.cc usage_test.cc
  USES berth_quota berth_redis_server ${BERTH_SQLITECPP} SQLite::SQLite3)

berth_test(quota_e2e
  SOURCES api_test.cc backup_test.cc clock_test.cc faults_test.cc scheduling_test.cc
  USES berth_e2e_fixture berth_redis_server berth_usage_messages ${BERTH_SQLITECPP}
    SQLite::SQLite3)
