#pragma once

/// Kernels whose arguments are one struct with named fields, which the C++ compiler checks.

#include "billow/argument.hpp"
#include "billow/kernel.hpp"

namespace billow {

/// A struct made with `BILLOW_ARGUMENTS`.
template <class T>
concept ArgumentStruct = requires { typename T::BillowParameters; };

/// An argument struct as the kernel's body sees it: each field has the type that was declared.
template <ArgumentStruct Arguments>
using Parameters = typename Arguments::BillowParameters;

namespace detail {

template <class Given, class T>
concept StandsFor = std::same_as<Given, T> || std::same_as<Given, std::byte>;

template <class R>
concept WritableHostArray =
    std::ranges::borrowed_range<R> &&
    !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<R>>>;

[[noreturn]] void fail_for_argument(const std::string& value, ir::Type type, const Location& where);

/// What the host passes for an `In`, `Out` or `InOut`. Like the other forms below it has no default
/// constructor, so a call that leaves a field out does not compile.
template <class P>
class Passed {
  using T = typename P::Type;

 public:
  template <StandsFor<T> Given>
  Passed(const Buffer<Given>& buffer) : argument_(buffer) {}
  template <HostArray R>
    requires(StandsFor<std::ranges::range_value_t<R>, T> &&
             (P::space == ir::Space::in || WritableHostArray<R>))
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): `HostArray` excludes `Passed`.
  Passed(R&& host) : argument_(std::forward<R>(host)) {}

  Argument argument() const { return argument_; }

 private:
  Argument argument_;
};

template <Scalar T>
class Passed<Val<T>> {
 public:
  /// Any integer will do for an integer, if its value fits.
  template <ConstantFor<T> Host>
  Passed(Host host, Location where = Location::current()) : value_(static_cast<T>(host)) {
    if constexpr (std::integral<Host> && !std::same_as<Host, T>) {
      if (!std::in_range<T>(+host)) {
        fail_for_argument(std::to_string(host), ir_type<T>, where);
      }
    }
  }

  Argument argument() const { return value_; }

 private:
  T value_;
};

template <class T>
class Passed<Uniform<T>> {
 public:
  Passed(const T& host) : value_(host) {}
  template <StandsFor<T> Given>
  Passed(const Buffer<Given>& buffer) : value_(Argument(buffer)) {}

  Argument argument() const {
    return std::visit([](const auto& value) { return Argument(value); }, value_);
  }

 private:
  std::variant<T, Argument> value_;
};

/// The two forms of a field that is declared as a `P`.
template <class P>
struct ArgumentField {
  using OnHost = Passed<P>;
  using OnDevice = P;
  static OnDevice declare(const Name& name, const Location& where) {
    return declare_argument<P>(name, where);
  }
  static void append(std::vector<Argument>& list, const OnHost& field) {
    list.push_back(field.argument());
  }
};

template <ArgumentStruct Group>
struct ArgumentField<Group> {
  using OnHost = Group;
  using OnDevice = Parameters<Group>;
  static OnDevice declare(const Name& /*name*/, const Location& where) {
    return Group::billow_declare(where);
  }
  static void append(std::vector<Argument>& list, const Group& group) { group.billow_append(list); }
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define BILLOW_DETAIL_PASSED(type, name, ...) \
  typename ::billow::detail::ArgumentField<type>::OnHost name;
#define BILLOW_DETAIL_PARAMETER(type, name, ...) \
  typename ::billow::detail::ArgumentField<type>::OnDevice name;
#define BILLOW_DETAIL_DECLARE(type, name, ...) \
  ::billow::detail::ArgumentField<type>::declare({#name, __VA_ARGS__}, billow_where),
#define BILLOW_DETAIL_APPEND(type, name, ...) \
  ::billow::detail::ArgumentField<type>::append(billow_list, name);

/// Defines the arguments of a `TypedKernel`. A field is a `Val`, `Uniform`, `In`, `Out` or `InOut`,
/// or another such struct. `BindingOptions` may follow a binding's name:
/// `BILLOW_ARGUMENTS(Count, (Val<u32>, shift), (In<u32>, keys), (Out<u32>, bins, {.count = 256}));`
#define BILLOW_ARGUMENTS(Name, ...)                                                  \
  struct Name {                                                                      \
    BILLOW_DETAIL_EACH(BILLOW_DETAIL_PASSED, __VA_ARGS__)                            \
    struct BillowParameters {                                                        \
      BILLOW_DETAIL_EACH(BILLOW_DETAIL_PARAMETER, __VA_ARGS__)                       \
    };                                                                               \
    static BillowParameters billow_declare(const ::billow::Location& billow_where) { \
      return {BILLOW_DETAIL_EACH(BILLOW_DETAIL_DECLARE, __VA_ARGS__)};               \
    }                                                                                \
    void billow_append(std::vector<::billow::Argument>& billow_list) const {         \
      BILLOW_DETAIL_EACH(BILLOW_DETAIL_APPEND, __VA_ARGS__)                          \
    }                                                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// A `Kernel` that is run with an `Arguments`: `device.run(count, grid, {.shift = 8, ...})`.
template <ArgumentStruct Arguments>
class TypedKernel : public Kernel {
 public:
  using Body = std::function<void(const Parameters<Arguments>&)>;

  TypedKernel(std::string name, const KernelOptions& options, Body body,
              Location where = Location::current())
      : Kernel(std::move(name), options, [where, body = std::move(body)](ir::Builder&) {
          body(Arguments::billow_declare(where));
        }) {}
  TypedKernel(std::string name, Body body, Location where = Location::current())
      : TypedKernel(std::move(name), {}, std::move(body), where) {}
};

}  // namespace billow
