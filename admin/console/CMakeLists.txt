berth_library(console console.cc)
target_link_libraries(berth_console PUBLIC berth_admin)
