berth_test(admin
  SOURCES http_test.cc routes_test.cc
  USES berth_admin berth_test_shim ZLIB::ZLIB)
