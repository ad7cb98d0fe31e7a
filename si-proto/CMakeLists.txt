set(BERTH_GENERATED ${PROJECT_BINARY_DIR}/generated CACHE INTERNAL "")

# berth_proto(NAME STEMS...) defines the library berth_NAME from si-proto/STEM.proto.
function(berth_proto name)
  set(sources)
  foreach(file ${ARGN})
    set(stem ${BERTH_GENERATED}/si-proto/${file})
    add_custom_command(
      OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
      COMMAND ${CMAKE_COMMAND} -E make_directory ${BERTH_GENERATED}
      COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} -I${Protobuf_INCLUDE_DIR}
              --cpp_out=${BERTH_GENERATED} --grpc_out=${BERTH_GENERATED}
              --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
              ${CMAKE_CURRENT_SOURCE_DIR}/${file}.proto
      DEPENDS ${file}.proto)
    list(APPEND sources ${stem}.pb.cc ${stem}.grpc.pb.cc)
  endforeach()
  berth_library(${name} ${sources})
  target_include_directories(berth_${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${BERTH_GENERATED}>)
  target_link_libraries(berth_${name} PUBLIC absl::status gRPC::grpc++ protobuf::libprotobuf)
  # protoc's files are not written to be compiled as one.
  set_target_properties(berth_${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

berth_proto(si_messages si shim)
if(BERTH_BUILD_PROGRAM)
  berth_proto(usage_messages usage)
endif()

berth_library(si_proto notices.cc reporter.cc)
target_link_libraries(berth_si_proto PUBLIC berth_si_messages PRIVATE Threads::Threads)
