if(NOT BERTH_FUZZERS)
  berth_test(fuzz
    SOURCES acls.cc config.cc durations.cc entry.cc looks.cc quantities.cc requests.cc script.cc
      selectors.cc target.cc targets_test.cc traces.cc urls.cc
    USES berth_admin berth_quota berth_simulator re2::re2 ZLIB::ZLIB)
  # The entry point is unused here, but so it is compiled and linted.
  target_compile_definitions(fuzz_test PRIVATE BERTH_FUZZ_TARGET=QuantitiesTarget)
  return()
endif()

# The fuzzers need a few files each of admin/, quota/ and rmproxy/. Those whole
# libraries would bring Beast and gRPC, and take minutes more.
function(berth_fuzzed_files name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  berth_library(fuzzed_${name} ${ARGN})
  target_link_libraries(berth_fuzzed_${name} PUBLIC berth_core Boost::headers)
endfunction()

berth_fuzzed_files(json admin/json/json.cc)
berth_fuzzed_files(views admin/json/allocation_json.cc admin/json/application_json.cc
  admin/json/config_document.cc admin/json/node_json.cc admin/json/partition_json.cc
  admin/json/queue_json.cc admin/json/units.cc admin/json/usage_json.cc admin/json/yaml_text.cc
  tests/fuzz/looks.cc)
target_link_libraries(berth_fuzzed_views PUBLIC berth_fuzzed_json berth_scheduler yaml-cpp)
berth_fuzzed_files(http admin/http/access.cc admin/http/address.cc admin/http/gzip.cc
  admin/http/message.cc admin/http/responses.cc admin/http/router.cc admin/http/target.cc
  admin/routes/list_options.cc)
target_link_libraries(berth_fuzzed_http PUBLIC berth_fuzzed_json Boost::url OpenSSL::Crypto ZLIB::ZLIB)
berth_fuzzed_files(quota quota/kube_quantity.cc quota/setting_keys.cc quota/settings.cc)
berth_fuzzed_files(selector scheduler/model/input.cc scheduler/model/selector.cc)
berth_fuzzed_files(wire rmproxy/outbox.cc rmproxy/wire/decode.cc
  rmproxy/wire/encode.cc rmproxy/wire/entries.cc)
target_link_libraries(berth_fuzzed_wire PUBLIC berth_scheduler berth_si_messages)
berth_fuzzed_files(target tests/fuzz/target.cc)

# berth_fuzzer(NAME FUNCTION [SOURCES files...] [USES targets...]) defines the
# program fuzz_NAME, from NAME.cc.
function(berth_fuzzer name function)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(fuzz_${name} entry.cc ${name}.cc ${ARG_SOURCES})
  target_compile_definitions(fuzz_${name} PRIVATE BERTH_FUZZ_TARGET=${function})
  target_link_libraries(fuzz_${name} PRIVATE ${ARG_USES} berth_fuzzed_target re2::re2)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

berth_fuzzer(quantities QuantitiesTarget USES berth_fuzzed_quota)
berth_fuzzer(selectors SelectorsTarget USES berth_fuzzed_selector)
berth_fuzzer(durations DurationsTarget)
berth_fuzzer(acls AclsTarget)
berth_fuzzer(config ConfigTarget USES berth_fuzzed_quota berth_fuzzed_views)
berth_fuzzer(traces TracesTarget USES berth_fuzzed_json berth_simulator)
berth_fuzzer(urls UrlsTarget USES berth_fuzzed_http)
berth_fuzzer(requests RequestsTarget SOURCES script.cc
  USES berth_fuzzed_views berth_fuzzed_wire)

# Tracing comparisons takes a quarter of the scheduler's time, and cannot guide
# bytes that only choose among values.
target_compile_options(berth_scheduler PRIVATE -fno-sanitize-coverage=trace-cmp)
