# Everything comes from Debian's packages; scripts/packages.sh names them.
# packaging/BerthConfig.cmake finds those of the libraries again for their users.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(absl CONFIG REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Re2.cmake)
find_package(gRPC CONFIG REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
# Only its header is used.
find_path(BERTH_XXHASH xxhash.h REQUIRED)

if(BERTH_BUILD_PROGRAM)
  find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
  find_package(CLI11 CONFIG REQUIRED)
  find_package(CURL REQUIRED)
  find_package(SQLite3 REQUIRED)
  find_library(BERTH_SQLITECPP SQLiteCpp REQUIRED)
  find_library(BERTH_CSV csv REQUIRED)
  # Its CMake package would also want civetweb.
  pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
  pkg_check_modules(HIREDIS REQUIRED IMPORTED_TARGET hiredis)
endif()
