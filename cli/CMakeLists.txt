add_executable(berth main.cc)
target_compile_definitions(berth PRIVATE BERTH_VERSION="${PROJECT_VERSION}")
target_link_libraries(berth PRIVATE berth_rmproxy CLI11::CLI11 spdlog::spdlog)
