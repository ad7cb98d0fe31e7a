berth_test(core SOURCES resource_test.cc USES berth_core)
