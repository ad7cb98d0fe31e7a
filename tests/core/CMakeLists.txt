berth_test(core SOURCES resource_test.cc USES berth_core)

berth_test(config
  SOURCES
    config/access_test.cc
    config/checks_test.cc
    config/forms_test.cc
    config/lint_test.cc
    config/properties_test.cc
    config/schema_test.cc
    config/size_test.cc
    config/testing.cc
    quantity_test.cc
  USES berth_core ZLIB::ZLIB)
