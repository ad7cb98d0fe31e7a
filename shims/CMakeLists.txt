berth_library(shims grpc_client.cc grpc_link.cc)
target_link_libraries(berth_shims PUBLIC berth_si_proto absl::strings absl::time)
