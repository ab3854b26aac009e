#include "billow/reflect.hpp"
#include "emit/wgsl.hpp"
#include "ir/print.hpp"
#include "lang/record.hpp"
#include "passes/passes.hpp"

namespace billow {

std::string explain(const Kernel& kernel, Listing listing, const Limits& target) {
  const ir::Verified program = record(kernel, target);
  return listing == Listing::ir ? ir::print(*program) : emit::wgsl(passes::lower(program));
}

}  // namespace billow
