berth_library(test_cluster
  harness/entries.cc
  harness/test_cluster.cc
  harness/transcript.cc)
target_link_libraries(berth_test_cluster PUBLIC berth_scheduler GTest::gmock)
target_compile_options(berth_test_cluster PRIVATE -O0)
