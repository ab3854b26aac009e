#pragma once

#include "stock/stock.hpp"

namespace billow::test {

/// Whether input that the stock decoder accepts breaks one of the further rules that
/// docs/reliability.md lists. It finds that out without Billow.
bool breaks_a_stricter_rule(Format format, stock::View input);

}  // namespace billow::test
