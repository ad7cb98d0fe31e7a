berth_library(simulator
  context_engine.cc
  report.cc
  simulate.cc
  summary.cc
  traces/formats.cc
  traces/numbers.cc
  traces/openb.cc
  traces/records.cc
  traces/row.cc
  traces/table.cc
  traces/text_file.cc
  virtual_cluster.cc)
target_link_libraries(berth_simulator PUBLIC berth_scheduler PRIVATE ${BERTH_CSV})
