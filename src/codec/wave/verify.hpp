#pragma once

/// The stage that checks each frame against the size and the checksum that it stated.

#include <optional>

#include "codec/wave/wave.hpp"

namespace billow::codec {

BILLOW_ARGUMENTS(SumArguments, (Val<u32>, first_job), (Val<u32>, parts_per_job),
                 (ParsedJobs, parsed), (In<u32>, output), (In<Vec4<u32>>, output_vectors),
                 (InOut<FrameEnd>, frames));
BILLOW_ARGUMENTS(CompareArguments, (Val<u32>, lanes_per_job), (In<Setup>, setup),
                 (ParsedJobs, parsed), (In<FrameEnd>, frames), (In<u32>, output),
                 (InOut<Verdict>, verdicts));

/// The kernels of that stage for one checksum.
class Verifier {
 public:
  explicit Verifier(const ParallelChecksum& checksum);
  explicit Verifier(const SerialChecksum& checksum);
  /// For frames that have no checksum.
  static const Verifier& of_sizes();

  void record(Commands& commands, const Wave& wave) const;
  std::vector<Kernel> kernels() const;
  /// The checksum that a stream must verify on the host, if there is one. No lane could keep up.
  const SerialChecksum* left_to_host() const { return serial_; }

 private:
  Verifier();

  std::optional<TypedKernel<SumArguments>> sum_;
  TypedKernel<CompareArguments> compare_;
  const SerialChecksum* serial_ = nullptr;
};

/// `Parser::verifier`, for a format with this checksum.
template <const auto& checksum>
const Verifier& verifier_of() {
  static const Verifier verifier(checksum);
  return verifier;
}

}  // namespace billow::codec
