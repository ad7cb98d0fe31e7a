set(generated ${PROJECT_BINARY_DIR}/generated)
set(stem ${generated}/si-proto/si)
add_custom_command(
  OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${generated} --grpc_out=${generated}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          ${CMAKE_CURRENT_SOURCE_DIR}/si.proto
  DEPENDS si.proto)

berth_library(si_proto ${stem}.pb.cc ${stem}.grpc.pb.cc)
target_include_directories(berth_si_proto SYSTEM PUBLIC ${generated})
target_link_libraries(berth_si_proto PUBLIC absl::status gRPC::grpc++ protobuf::libprotobuf)
# protoc's files are not written to be compiled as one.
set_target_properties(berth_si_proto PROPERTIES UNITY_BUILD OFF)
