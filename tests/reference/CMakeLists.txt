berth_library(reference order.cc preemption.cc room.cc scheduler.cc)
target_link_libraries(berth_reference PUBLIC berth_scheduler)
