# The one program that the preset `threads` builds. It starts no gRPC, whose
# uninstrumented library would draw false reports.
berth_test(threads
  SOURCES hand_offs_test.cc server_test.cc
  USES berth_local_server berth_quota_routes berth_test_shim spdlog::spdlog)
