berth_library(test_shim test_shim.cc)
target_link_libraries(berth_test_shim PUBLIC berth_si_proto absl::str_format GTest::gmock)
target_compile_options(berth_test_shim PRIVATE -O0)
