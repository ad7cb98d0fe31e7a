# Defines Berth::embedded and Berth::client.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(Protobuf)
find_dependency(absl CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/Re2.cmake)
find_dependency(gRPC CONFIG)
find_dependency(OpenSSL)
find_dependency(spdlog CONFIG)
find_dependency(yaml-cpp CONFIG)
find_dependency(ZLIB)

include(${CMAKE_CURRENT_LIST_DIR}/BerthTargets.cmake)
