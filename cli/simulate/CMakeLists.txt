target_sources(berth PRIVATE simulate_command.cc)
target_link_libraries(berth PRIVATE berth_simulator)
