berth_library(shims
  grpc_client.cc
  grpc_link.cc
  ledger/allocation_entries.cc
  ledger/application_entries.cc
  ledger/books.cc
  ledger/ledger.cc
  ledger/news.cc
  ledger/node_entries.cc
  ledger/rejections.cc
  ledger/replay.cc
  ledger/stand_ins.cc
  ledger/take_backs.cc
  session/address_list.cc
  session/connection.cc
  session/courier.cc
  session/dialer.cc
  session/request_checks.cc
  session/send_queue.cc
  session/session.cc
  session/tls.cc
  session_client.cc)
# A second batch would compile gRPC's headers again.
set_target_properties(berth_shims PROPERTIES UNITY_BUILD_BATCH_SIZE 30)
target_link_libraries(berth_shims
  PUBLIC berth_si_proto absl::flat_hash_map absl::strings absl::time
  PRIVATE absl::flat_hash_set absl::inlined_vector absl::node_hash_map absl::statusor
          absl::str_format OpenSSL::Crypto Threads::Threads)
