# berth_public_library(NAME TARGET) defines Berth::NAME, which links TARGET. It is
# the same after find_package() and FetchContent, and passes on none of the
# project's compiler options.
function(berth_public_library name target)
  add_library(berth_${name} INTERFACE)
  add_library(Berth::${name} ALIAS berth_${name})
  set_target_properties(berth_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(berth_${name} INTERFACE cxx_std_20)
  target_include_directories(berth_${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_include_directories(berth_${name} SYSTEM INTERFACE $<BUILD_INTERFACE:${BERTH_GENERATED}>)
  target_link_libraries(berth_${name} INTERFACE
    $<LINK_ONLY:${target}> absl::status absl::strings absl::time protobuf::libprotobuf)
endfunction()

berth_public_library(embedded berth_rmproxy)
berth_public_library(client berth_shims)
