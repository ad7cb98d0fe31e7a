# The end-to-end tests start servers and read their books in the same way.
berth_library(local_server books.cc child_process.cc local_server.cc waiting.cc)
target_link_libraries(berth_local_server PUBLIC berth_http_client)

target_sources(berth PRIVATE
  demo.cc demo_command.cc live_shim.cc live_workload.cc shim.cc workload.cc)
target_link_libraries(berth PRIVATE berth_local_server berth_shims)
