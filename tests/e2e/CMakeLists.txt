berth_library(e2e_fixture certificates.cc fixture.cc)
target_link_libraries(berth_e2e_fixture
  PUBLIC berth_local_server berth_shims berth_test_shim OpenSSL::Crypto)
target_compile_options(berth_e2e_fixture PRIVATE -O0)
add_dependencies(berth_e2e_fixture berth)

berth_test(e2e
  SOURCES access_test.cc config_test.cc inspect_test.cc owner_test.cc protocol_test.cc
    serve_test.cc streams_test.cc
  USES berth_e2e_fixture)
