# accounting_test.cc is last, since its namespace berth::testing would hide GoogleTest's from later files of the batch.
berth_test(operators
  SOURCES audit_test.cc controls_test.cc history_test.cc accounting_test.cc
  USES berth_e2e_fixture berth_history berth_test_cluster)
