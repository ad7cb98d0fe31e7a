# What is installed, in two components: `program` and `library`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# What is listed here is public, and must keep working: see docs/compatibility.md.
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/berth)
install(FILES ../si-proto/scheduler_api.h ${BERTH_GENERATED}/si-proto/si.pb.h
  DESTINATION ${headers}/si-proto COMPONENT library)
install(FILES ../rmproxy/embedded_scheduler.h DESTINATION ${headers}/rmproxy COMPONENT library)
install(FILES ../shims/grpc_client.h ../shims/session_client.h ../shims/session_options.h
  DESTINATION ${headers}/shims COMPONENT library)
install(FILES ../si-proto/shim.proto ../si-proto/si.proto ../si-proto/usage.proto
  DESTINATION ${CMAKE_INSTALL_DATADIR}/berth/si-proto COMPONENT library)

install(TARGETS berth_embedded berth_client EXPORT Berth INCLUDES DESTINATION ${headers})
install(TARGETS berth_core berth_rmproxy berth_scheduler berth_shims berth_si_messages berth_si_proto
  EXPORT Berth ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/berth COMPONENT library)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Berth)
install(EXPORT Berth NAMESPACE Berth:: FILE BerthTargets.cmake DESTINATION ${package} COMPONENT library)
write_basic_package_version_file(BerthConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES BerthConfig.cmake ../cmake/Re2.cmake ${CMAKE_CURRENT_BINARY_DIR}/BerthConfigVersion.cmake
  DESTINATION ${package} COMPONENT library)
install(FILES ../LICENSE RENAME copyright
  DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libberth-dev COMPONENT library)

if(NOT BERTH_BUILD_PROGRAM)
  return()
endif()

set(pages ${PROJECT_BINARY_DIR}/cli)
set(manual ${CMAKE_INSTALL_DATADIR}/doc/berth)
install(TARGETS berth COMPONENT program)
install(FILES ${pages}/berth.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES ${pages}/berth.bash RENAME berth
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
install(FILES berth.service DESTINATION lib/systemd/system COMPONENT program)
install(DIRECTORY monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/berth COMPONENT program)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE DESTINATION ${manual} COMPONENT program)
install(FILES ../LICENSE RENAME copyright DESTINATION ${manual} COMPONENT program)
install(DIRECTORY ../docs ../examples DESTINATION ${manual} COMPONENT program)
# What the manual links to and builds from, in the places that it has in a checkout.
install(DIRECTORY helm monitoring DESTINATION ${manual}/packaging COMPONENT program)
install(DIRECTORY ../si-proto DESTINATION ${manual} COMPONENT program
  FILES_MATCHING PATTERN *.proto PATTERN scheduler_api.h)
install(DIRECTORY ../shims/go ../shims/python DESTINATION ${manual}/shims COMPONENT program
  REGEX "/(build|__pycache__|[^/]*[.]egg-info|[.][^/]*_cache)$" EXCLUDE)

include(Debian.cmake)
