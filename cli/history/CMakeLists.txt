target_sources(berth PRIVATE command.cc report.cc runs.cc trace.cc)
