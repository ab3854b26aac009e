#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "billow/memory.hpp"

namespace billow {
namespace detail {

/// Declares a kernel's argument from the type of the lambda's parameter.
template <class P>
P declare_argument(const std::string& name, const Location& where) {
  using T = typename P::Type;
  if constexpr (std::same_as<P, Val<T>>) {
    static_assert(Scalar<T>, "pass a vector or struct in a buffer");
    return P(builder().parameter(name, ir_type<T>, where));
  } else {
    return P(declare<T>(name, P::space, 0, where));
  }
}

/// Takes `std::function` only to learn the parameter types of a lambda or function.
template <class... P>
auto with_arguments(std::function<void(P...)> body, std::vector<std::string> names,
                    Location where) {
  return [body = std::move(body), names = std::move(names), where](ir::Builder&) {
    [[maybe_unused]] auto name = names.begin();
    std::apply(body, std::tuple<std::remove_cvref_t<P>...>{
                         declare_argument<std::remove_cvref_t<P>>(*name++, where)...});
  };
}

template <class... P>
constexpr std::size_t arity(const std::function<void(P...)>* /*body*/) {
  return sizeof...(P);
}

template <class Body>
using FunctionOf = decltype(std::function{std::declval<Body>()});

template <class Body>
using Names = std::array<const char*, arity(static_cast<FunctionOf<Body>*>(nullptr))>;

std::vector<std::string> argument_names(std::span<const char* const> names);

}  // namespace detail

/// A function for a device. Making one is cheap: its body is recorded, verified and compiled when
/// a device first runs it, once for each device. Copies share that work.
class Kernel {
 public:
  /// `body` takes a `Val` for each scalar argument, and an `In`, `Out` or `InOut` for each buffer.
  /// `names` names them, for errors and for the generated code.
  template <class Body>
  Kernel(std::string name, const detail::Names<Body>& names, const KernelOptions& options,
         Body body, Location where = Location::current())
      : Kernel(std::move(name), options,
               detail::with_arguments(detail::FunctionOf<Body>(std::move(body)),
                                      detail::argument_names(names), where)) {}

  template <class Body>
    requires(!std::invocable<Body, ir::Builder&>)
  Kernel(std::string name, const detail::Names<Body>& names, Body body,
         Location where = Location::current())
      : Kernel(std::move(name), names, KernelOptions{}, std::move(body), where) {}

  /// A kernel that declares its own arguments with the untyped builder.
  Kernel(std::string name, const KernelOptions& options, std::function<void(ir::Builder&)> build);

  const std::string& name() const;
  const KernelOptions& options() const;

  /// The library's side of a kernel.
  struct Definition;
  const std::shared_ptr<const Definition>& definition() const { return definition_; }

 private:
  std::shared_ptr<const Definition> definition_;
};

/// The forms in which a kernel can be shown.
enum class Listing : std::uint8_t {
  ir,    ///< As recorded and verified.
  wgsl,  ///< As a WebGPU device gets it.
};

/// The kernel as text, recorded for a device with these limits.
std::string explain(const Kernel& kernel, Listing listing, const Limits& target = {});

}  // namespace billow
