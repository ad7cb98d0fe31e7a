# The whole system on one thread, under seeded faults.
berth_test(crossings SOURCES crossings_test.cc USES berth_test_cluster)
