berth_library(reference future.cc laws.cc machine_laws.cc order.cc packing.cc preemption.cc
  reserving.cc room.cc scheduler.cc)
target_link_libraries(berth_reference PUBLIC berth_scheduler)
