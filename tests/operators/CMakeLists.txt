berth_test(operators
  SOURCES accounting_test.cc audit_test.cc controls_test.cc history_test.cc
  USES berth_e2e_fixture berth_history berth_test_cluster)
# It opens the namespace berth::testing, which would hide GoogleTest's from the others.
set_source_files_properties(accounting_test.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
