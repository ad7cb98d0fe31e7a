berth_library(core
  check.cc
  gpu_types.cc
  quantity.cc
  resource.cc
  selector.cc
  text.cc
  type_table.cc)
add_subdirectory(config)
target_link_libraries(berth_core
  PUBLIC absl::btree absl::flat_hash_map absl::flat_hash_set absl::inlined_vector
         absl::statusor absl::str_format absl::strings absl::time
  PRIVATE $<BUILD_INTERFACE:Boost::headers> OpenSSL::Crypto re2::re2 yaml-cpp ZLIB::ZLIB)
