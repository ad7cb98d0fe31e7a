target_sources(berth PRIVATE command.cc encryption.cc serve.cc)
target_link_libraries(berth PRIVATE berth_admin berth_console berth_monitoring spdlog::spdlog)
