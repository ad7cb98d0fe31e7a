target_sources(berth PRIVATE command.cc)
