berth_library(traces
  node_sizes.cc
  traces/formats.cc
  traces/itp.cc
  traces/job_list.cc
  traces/numbers.cc
  traces/openb.cc
  traces/records.cc
  traces/row.cc
  traces/sacct.cc
  traces/swf.cc
  traces/table.cc
  traces/text_file.cc
  traces/times.cc
  traces/trace.cc
  workload.cc)
target_link_libraries(berth_traces
  PUBLIC berth_scheduler PRIVATE ${BERTH_CSV} PkgConfig::RE2 ZLIB::ZLIB)

berth_library(simulator
  context_engine.cc
  guarantees.cc
  job_entries.cc
  reports/chart.cc
  reports/html.cc
  reports/json.cc
  reports/per_job.cc
  reports/tables.cc
  reports/text.cc
  reports/wording.cc
  scenario.cc
  simulate.cc
  summary.cc
  timeline.cc
  virtual_cluster.cc
  waiting_room.cc)
target_link_libraries(berth_simulator PUBLIC berth_traces)
