berth_library(traces
  node_sizes.cc
  traces/formats.cc
  traces/free_text.cc
  traces/itp.cc
  traces/job_list.cc
  traces/node_list.cc
  traces/numbers.cc
  traces/openb.cc
  traces/records.cc
  traces/resource_columns.cc
  traces/row.cc
  traces/sacct.cc
  traces/sacct_request.cc
  traces/sightings.cc
  traces/swf.cc
  traces/table.cc
  traces/text_file.cc
  traces/times.cc
  traces/trace.cc
  workload.cc)
set_target_properties(berth_traces PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(berth_traces
  PUBLIC berth_scheduler PRIVATE ${BERTH_CSV} re2::re2 ZLIB::ZLIB)

berth_library(simulator
  context_engine.cc
  domain_counter.cc
  guarantees.cc
  job_entries.cc
  reports/chart.cc
  reports/comparison.cc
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
