#include "billow/reflect.hpp"
#include "emit/cuda.hpp"
#include "emit/wgsl.hpp"
#include "ir/print.hpp"
#include "lang/record.hpp"
#include "passes/passes.hpp"

namespace billow {

std::string explain(const Kernel& kernel, Listing listing, const Limits& target) {
  const ir::Verified program = record(kernel, target);
  if (listing == Listing::cuda) {
    return emit::cuda(passes::lower(program, passes::Target::cuda));
  }
  return listing == Listing::ir ? ir::print(*program)
                                : emit::wgsl(passes::lower(program, passes::Target::wgsl));
}

}  // namespace billow
