berth_test(e2e
  SOURCES access_test.cc certificates.cc config_test.cc fixture.cc inspect_test.cc protocol_test.cc
    serve_test.cc streams_test.cc
  USES berth_local_server berth_shims berth_test_shim OpenSSL::Crypto)
add_dependencies(e2e_test berth)
