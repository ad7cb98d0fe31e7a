target_sources(berth PRIVATE command.cc completion.cc manual.cc outline.cc)
