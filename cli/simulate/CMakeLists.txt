target_sources(berth PRIVATE output_file.cc simulate_command.cc)
target_link_libraries(berth PRIVATE berth_http_client berth_simulator)
