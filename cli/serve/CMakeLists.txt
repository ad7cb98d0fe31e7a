target_sources(berth PRIVATE command.cc serve.cc)
target_link_libraries(berth PRIVATE berth_admin spdlog::spdlog)
