#pragma once

/// The host's decoder and encoder for each format.

#include "host/decoder.hpp"
#include "host/encoder.hpp"

namespace billow::host {

using MakeDecoder = std::unique_ptr<Decoder>(Decoding& decoding);
using MakeEncoder = std::unique_ptr<Encoder>(const CompressOptions& options);

/// Whether streams of a format, end to end, are one stream.
enum class Joins : std::uint8_t {
  never,
  unless_seekable,  ///< A seekable one ends with a table that has to stand for all of it.
  always,
};

struct HostFormat {
  Format format;
  MakeDecoder* decoder;
  MakeEncoder* encoder;  ///< Null if Billow does not write the format.
  Joins joins;
};

const HostFormat& host_format(Format format);

/// Each serves a family of formats, which the options tell apart.
MakeDecoder deflate_decoder, zstd_decoder, lz4_frame_decoder, lz4_block_decoder, snappy_decoder,
    snappy_framed_decoder, blosc_decoder, hadoop_decoder;
MakeEncoder deflate_encoder, zstd_encoder, lz4_frame_encoder, lz4_block_encoder, snappy_encoder,
    snappy_framed_encoder, blosc_encoder;

/// A raw block, decoded into `space`. One that may give more than `room` bytes is `too_big`.
struct Block {
  Stop fault = Stop::finished;
  View output;
};
Block decode_lz4_block(View block, View dictionary, u64 room, Space& space);
Block decode_snappy_block(View block, u64 room, Space& space);

}  // namespace billow::host
