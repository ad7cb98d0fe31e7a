target_sources(berth PRIVATE command.cc events.cc explain.cc get.cc human.cc node_tables.cc
  quota_tables.cc tables.cc)
target_link_libraries(berth PRIVATE berth_http_client)
