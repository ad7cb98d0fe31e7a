berth_test(rmproxy
  SOURCES clock_steps_test.cc decode_test.cc dispatcher_test.cc rm_proxy_test.cc session_test.cc
  USES berth_rmproxy berth_test_shim)
