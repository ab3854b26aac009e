#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "billow/memory.hpp"

namespace billow {

struct BindingOptions {
  /// If it is given, the binding has this many elements in every run, which spares guards.
  u32 count = 0;
  Hints hints;
};

/// The name of one of a kernel's arguments: `"x"`, or with options, `{"bins", {.count = 256}}`.
struct Name {
  Name(const char* name, const BindingOptions& binding = {}) : text(name), options(binding) {}

  std::string text;
  BindingOptions options;
};

namespace detail {

/// Declares a kernel's argument from the type of the lambda's parameter.
template <class P>
P declare_argument(const Name& name, const Location& where) {
  using T = typename P::Type;
  if constexpr (std::same_as<P, Val<T>>) {
    static_assert(Scalar<T>, "take a vector or struct as a Uniform");
    return P(builder().parameter(name.text, ir_type<T>, where));
  } else {
    const OnBehalfOf caller(where);
    return P(declare<T>(name.text, P::space, name.options.count, where, name.options.hints));
  }
}

/// Takes `std::function` only to learn the parameter types of a lambda or function.
template <class... P>
auto with_arguments(std::function<void(P...)> body, std::vector<Name> names, Location where) {
  return [=, body = std::move(body), names = std::move(names)](ir::Builder&) {
    [[maybe_unused]] auto name = names.begin();
    std::apply(body, std::tuple<std::remove_cvref_t<P>...>{
                         declare_argument<std::remove_cvref_t<P>>(*name++, where)...});
  };
}

template <class Body>
using FunctionOf = decltype(std::function{std::declval<Body>()});

/// Exactly one name for each parameter.
template <class Function>
struct NamesFor;

template <class... P>
struct NamesFor<std::function<void(P...)>> {
  NamesFor(const std::conditional_t<true, Name, P>&... names) : all{names...} {}
  std::vector<Name> all;
};

template <class Body>
using Names = NamesFor<FunctionOf<Body>>;

}  // namespace detail

/// A function for a device. Making one is cheap: its body is recorded, verified and compiled when
/// a device first runs it, once for each device. Copies share that work.
class Kernel {
 public:
  /// `body` takes a `Val` for each scalar argument, and an `In`, `Out`, `InOut` or `Uniform` for
  /// each binding. `names` names them, for errors and for the generated code.
  template <class Body>
  Kernel(std::string name, const detail::Names<Body>& names, const KernelOptions& options,
         Body body, Location where = Location::current())
      : Kernel(
            std::move(name), options,
            detail::with_arguments(detail::FunctionOf<Body>(std::move(body)), names.all, where)) {}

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

}  // namespace billow
