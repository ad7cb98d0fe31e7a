#ifndef BERTH_RMPROXY_GRPC_BOUNDED_INFLATE_H_
#define BERTH_RMPROXY_GRPC_BOUNDED_INFLATE_H_

#include <grpc/compression.h>
#include <grpc/slice_buffer.h>

// Takes the place of gRPC's function of this name in a program that links it.
// That one inflates a message whole before its size is checked, and 64 MiB can
// inflate to 64 GiB. gRPC's only setting is not to inflate at all, which would
// shut compressing clients out of its health and reflection services.
//
// Appends the inflated message to `output`, or returns 0 if it is corrupt. One
// that passes limits::kGrpcRequestBytes or limits::kGrpcInflatedBytes comes out
// as zeros that take no memory, and are too long for gRPC to accept.
int grpc_msg_decompress(grpc_compression_algorithm algorithm,
                        grpc_slice_buffer* input, grpc_slice_buffer* output);

#endif  // BERTH_RMPROXY_GRPC_BOUNDED_INFLATE_H_
