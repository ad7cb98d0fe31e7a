target_sources(berth_core PRIVATE
  access.cc
  config.cc
  names.cc)
