#pragma once

/// gzip's members, and the two formats of index that the ecosystem has for them.

#include "seek/formats/format.hpp"

namespace billow::seek {

bool is_bgzf(File& file);
/// The point after the member at `from`, if that is a whole one of BGZF.
std::optional<Point> after_bgzf_member(File& file, const Point& from);
/// Where the blocks of the member at `offset` begin, if a member is there.
std::optional<u64> after_gzip_header(File& file, u64 offset);

/// The index at `path`, whichever its format.
Index read_gzip_index(File& file, const std::string& path);
/// bgzip's `.gzi`, which lists the members of a BGZF file.
void write_gzi(File& file, const SeekableReader::Sink& sink);
/// indexed_gzip's GZIDX, with these points of a file that has this much output.
void write_gzidx(File& file, const Points& points, u64 output_bytes, u64 spacing,
                 const SeekableReader::Sink& sink);

}  // namespace billow::seek
