/// Probes of what a device may get wrong though it computes each op rightly: a store that harms its
/// neighbour, a constant that loses digits, and floats that are added in another order.

#include "conform/probe.hpp"
#include "ir/builder_state.hpp"

namespace billow::conform {
namespace {

using Word = Val<u32>;
using ir::Type;

constexpr u32 lanes = 64;

/// The result is a hash of what each lane gives.
Probe among_lanes(std::string name, const std::function<Word(const Word&)>& body) {
  const auto hash = [body](const Case& of) {
    const Word own = body((of.operand(0) ^ local_index()) * 0x9E3779B1);
    atomic_add(of.results[2 * of.number], own * (2 * local_index() + 1));
  };
  return {{std::move(name), {Type::u32}}, hash, lanes, 1, 4};
}

Word exchange_narrow(const Word& x) {
  const SharedArray<i8> bytes("bytes", lanes);
  const SharedArray<u16> halves("halves", lanes);
  const SharedArray<Vec4<u8>> pixels("pixels", lanes);
  bytes[local_index()] = convert<i8>(x);
  halves[local_index()] = convert<u16>(x >> 7);
  pixels[local_index()] = convert<Vec4<u8>>(Val<Vec4<u32>>{{x, x >> 5, x >> 11, x >> 24}});
  barrier();
  const Word other = local_index() ^ 1;
  const Val<Vec4<u32>> pixel = convert<Vec4<u32>>(pixels[other]);
  return convert<u32>(bytes[other]) + (convert<u32>(halves[other]) << 8) +
         dot(pixel, constant(Vec4<u32>{3, 5, 7, 11})) +
         convert<u32>(uniform_load(halves[lanes / 2 + 1]));
}

/// Each lane owns seven bytes, so every width meets every alignment.
Word exchange_bytes(const Word& x) {
  const SharedArray<u32> words("words", 7 * lanes / 4);
  const Bytes bytes(words);
  bytes.store32(7 * local_index(), x);
  bytes.store16(7 * local_index() + 4, x >> 3);
  bytes.store8(7 * local_index() + 6, x >> 9);
  barrier();
  const Word at = 7 * local_index() + 3;
  return bytes.load8(at) + 3 * bytes.load16(at + 1) +
         dot(bytes.load64(at), constant(Vec2<u32>{5, 7}));
}

/// What rounding takes from a sum or a product. A driver that rearranges the steps gets zero, and
/// one that fuses them gets something for the product.
template <class T>
void add_rounding_errors(std::vector<Probe>& probes) {
  const Type type = detail::ir_type<T>;
  const auto add = [&](const std::string& op, const auto& error) {
    const auto body = [error](const Case& of) {
      // Operands of one size, whose errors are neither zero nor subnormal.
      const auto operand = [&](u32 which) {
        return precise::mul(convert<T>(of.operand(which) >> 8), 0.1F);
      };
      give_any(of, error(operand(0), precise::mul(operand(1), 0x1.234566p-31F)).ir());
    };
    probes.push_back(
        {{op + "." + std::string(ir::name_of(type)) + "/in-order", {Type::u32, Type::u32}, type},
         body,
         1});
  };
  using Real = const Val<T>&;
  const auto of_sum = [](Real a, Real b) {
    return precise::sub(precise::sub(precise::add(a, b), a), b);
  };
  add("precise_add", of_sum);
  add("precise_sub", of_sum);
  add("precise_mul",
      [](Real a, Real b) { return precise::sub(precise::mul(a, b), precise::mul(b, a)); });
}

/// Constants that need every one of their bits, of each sign.
void add_constants(std::vector<Probe>& probes, const Limits& limits) {
  const auto body = [limits](const Word& x) {
    Var<u32> hash = x;
    for (const Type type : ir::scalar_types) {
      for (const u64 bits : {0x3B9A'CA07'4D2F'1E6BULL, 0xC465'35F8'B2D0'E195ULL}) {
        if (ir::exists_on(limits, type)) {
          ir::Builder& builder = detail::builder();
          for (const ir::Value word :
               ir::to_words(builder, builder.constant(type, bits), Location::current())) {
            hash = hash * 31 + Word(word);
          }
        }
      }
    }
    return Word(hash);
  };
  probes.push_back(among_lanes("constant/each-type", body));
}

}  // namespace

void add_data_probes(std::vector<Probe>& probes, const Limits& limits) {
  for (const char* op : {"load", "store", "load_element", "store_element", "uniform_load"}) {
    probes.push_back(among_lanes(std::string(op) + ".narrow", exchange_narrow));
  }
  for (const char* op : {"load8", "load16", "load32", "store8", "store16", "store32"}) {
    probes.push_back(among_lanes(op, exchange_bytes));
  }
  probes.push_back(among_lanes("atomic_add.f32/contended", [](const Word& x) {
    Shared<f32> sum("sum");
    atomic_store(sum, 0.0F);
    barrier();
    atomic_add(sum, convert<f32>(x >> 20));
    return convert<u32>(uniform_load(sum));
  }));
  add_constants(probes, limits);
  add_rounding_errors<f32>(probes);
  if (limits.float64) {
    add_rounding_errors<f64>(probes);
  }
}

}  // namespace billow::conform
