berth_library(shims
  grpc_client.cc
  grpc_link.cc
  ledger/books.cc
  ledger/entries.cc
  ledger/ledger.cc
  ledger/news.cc
  ledger/replay.cc
  ledger/stand_ins.cc
  session/address_list.cc
  session/connection.cc
  session/courier.cc
  session/dialer.cc
  session/request_checks.cc
  session/send_queue.cc
  session/session.cc
  session/tls.cc
  session_client.cc)
target_link_libraries(berth_shims
  PUBLIC berth_si_proto absl::flat_hash_map absl::strings absl::time
  PRIVATE absl::flat_hash_set absl::inlined_vector absl::node_hash_map absl::statusor
          absl::str_format OpenSSL::Crypto Threads::Threads)
