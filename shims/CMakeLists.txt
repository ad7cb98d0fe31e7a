berth_library(shims
  grpc_client.cc
  grpc_link.cc
  session/address_list.cc
  session/connection.cc
  session/courier.cc
  session/dialer.cc
  session/recovery.cc
  session/request_checks.cc
  session/request_log.cc
  session/session.cc
  session/tls.cc
  session_client.cc)
target_link_libraries(berth_shims
  PUBLIC berth_si_proto absl::flat_hash_map absl::strings absl::time
  PRIVATE  absl::statusor
          absl::str_format OpenSSL::Crypto Threads::Threads)
