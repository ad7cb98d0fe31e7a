target_sources(berth PRIVATE
  answer_text.cc
  check.cc
  command.cc
  meaning_json.cc
  remote.cc
  trial.cc)
target_link_libraries(berth PRIVATE berth_admin berth_http_client)
