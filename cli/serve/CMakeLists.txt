target_sources(berth PRIVATE command.cc encryption.cc hang_up.cc log.cc queues_option.cc serve.cc
  settings_file.cc)
target_link_libraries(berth PRIVATE berth_admin berth_console berth_history berth_monitoring
  berth_quota_routes spdlog::spdlog)
