berth_library(rmproxy
  clock.cc
  cluster_admin.cc
  response_writer.cc
  dispatcher.cc
  event_loop.cc
  extra_config.cc
  group_resolver.cc
  grpc/grpc_server.cc
  grpc/listener.cc
  grpc/local_user.cc
  grpc/message_bytes.cc
  grpc/poller_nudge.cc
  grpc/session.cc
  grpc/stream.cc
  grpc/stream_registry.cc
  mailbox.cc
  outbox.cc
  rm_proxy.cc
  wire/decode.cc
  wire/encode.cc
  wire/entries.cc
  wire/records.cc
  wire/session_reader.cc)
target_link_libraries(berth_rmproxy
  PUBLIC berth_scheduler berth_si_proto
  PRIVATE absl::synchronization $<BUILD_INTERFACE:Boost::headers> gRPC::grpc++_reflection
          spdlog::spdlog Threads::Threads)

# For programs alone: it changes gRPC for the whole process.
if(BERTH_BUILD_PROGRAM)
  add_library(berth_bounded_inflate OBJECT grpc/bounded_inflate.cc)
  target_link_libraries(berth_bounded_inflate PUBLIC berth_options gRPC::grpc ZLIB::ZLIB)
endif()
