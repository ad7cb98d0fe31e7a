#include "rmproxy/grpc/bounded_inflate.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "core/limits.h"

namespace berth {
namespace {

enum class Inflation { kUnderWay, kWhole, kCorrupt, kTooLarge };

// Of all blocks, until gRPC has let go of them.
std::atomic<size_t> inflated_bytes = 0;

// Returns an empty slice if the limit is reached.
grpc_slice NewBlock(size_t bytes) {
  if (inflated_bytes.fetch_add(bytes) + bytes > limits::kGrpcInflatedBytes) {
    inflated_bytes -= bytes;
    return grpc_empty_slice();
  }
  return grpc_slice_new_with_len(new Bytef[bytes], bytes,
                                 [](void* block, size_t size) {
                                   delete[] static_cast<Bytef*>(block);
                                   inflated_bytes -= size;
                                 });
}

// Fills the stream's output, and takes what it reads from the front of `rest`.
Inflation FillBlock(z_stream& stream, std::span<grpc_slice>& rest) {
  while (stream.avail_out > 0) {
    for (; stream.avail_in == 0 && !rest.empty(); rest = rest.subspan(1)) {
      stream.next_in = GRPC_SLICE_START_PTR(rest.front());
      stream.avail_in = GRPC_SLICE_LENGTH(rest.front());
    }
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_STREAM_END) return Inflation::kWhole;
    if (result != Z_OK) return Inflation::kCorrupt;
  }
  return Inflation::kUnderWay;
}

Inflation Inflate(bool gzip, grpc_slice_buffer& input,
                  grpc_slice_buffer& blocks) {
  constexpr int kGzipFraming = 16;
  // gRPC's own function takes no bytes for an empty message.
  if (input.length == 0) return Inflation::kWhole;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + (gzip ? kGzipFraming : 0)) != Z_OK)
    return Inflation::kCorrupt;
  std::span rest(input.slices, input.count);
  Inflation state = Inflation::kUnderWay;
  while (state == Inflation::kUnderWay) {
    const size_t bytes = std::clamp(std::max(2 * input.length, blocks.length),
                                    limits::kKiB, limits::kMiB);
    grpc_slice block = NewBlock(bytes);
    stream.next_out = GRPC_SLICE_START_PTR(block);
    stream.avail_out = GRPC_SLICE_LENGTH(block);
    state =
        stream.avail_out == 0 ? Inflation::kTooLarge : FillBlock(stream, rest);
    grpc_slice_buffer_add(
        &blocks,
        grpc_slice_sub(block, 0, GRPC_SLICE_LENGTH(block) - stream.avail_out));
    grpc_slice_unref(block);
    if (blocks.length > limits::kGrpcRequestBytes) state = Inflation::kTooLarge;
  }
  inflateEnd(&stream);
  return state == Inflation::kWhole && stream.total_in < input.length
             ? Inflation::kCorrupt
             : state;
}

void AddTooManyZeros(grpc_slice_buffer& output) {
  static std::array<char, limits::kMiB> zeros;
  for (size_t added = 0; added <= limits::kGrpcRequestBytes;
       added += zeros.size()) {
    grpc_slice_buffer_add_indexed(
        &output, grpc_slice_from_static_buffer(zeros.data(), zeros.size()));
  }
}

}  // namespace
}  // namespace berth

int grpc_msg_decompress(grpc_compression_algorithm algorithm,
                        grpc_slice_buffer* input, grpc_slice_buffer* output) {
  using berth::Inflation;
  if (algorithm == GRPC_COMPRESS_NONE) {
    for (const grpc_slice& slice : std::span(input->slices, input->count))
      grpc_slice_buffer_add(output, grpc_slice_ref(slice));
    return 1;
  }
  grpc_slice_buffer blocks;
  grpc_slice_buffer_init(&blocks);
  const Inflation result =
      berth::Inflate(algorithm == GRPC_COMPRESS_GZIP, *input, blocks);
  if (result == Inflation::kWhole) grpc_slice_buffer_move_into(&blocks, output);
  if (result == Inflation::kTooLarge) berth::AddTooManyZeros(*output);
  grpc_slice_buffer_destroy(&blocks);
  return result == Inflation::kCorrupt ? 0 : 1;
}
