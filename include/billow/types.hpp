#pragma once

/// The types that kernels compute with: scalars, vectors and plain structs.

#include <concepts>
#include <string>
#include <type_traits>

#include "billow/ir.hpp"

namespace billow {

/// An enumeration on `u32`. Its values can be stored, selected and compared.
template <class T>
concept Enumeration = std::is_enum_v<T> && std::same_as<std::underlying_type_t<T>, u32>;

namespace detail {

// clang-format off
template <class T> inline constexpr ir::Type ir_type = Enumeration<T> ? ir::Type::u32 : ir::Type::none;
template <> inline constexpr ir::Type ir_type<bool> = ir::Type::boolean;
template <> inline constexpr ir::Type ir_type<u8> = ir::Type::u8;
template <> inline constexpr ir::Type ir_type<i8> = ir::Type::i8;
template <> inline constexpr ir::Type ir_type<u16> = ir::Type::u16;
template <> inline constexpr ir::Type ir_type<i16> = ir::Type::i16;
template <> inline constexpr ir::Type ir_type<u32> = ir::Type::u32;
template <> inline constexpr ir::Type ir_type<i32> = ir::Type::i32;
template <> inline constexpr ir::Type ir_type<u64> = ir::Type::u64;
template <> inline constexpr ir::Type ir_type<i64> = ir::Type::i64;
template <> inline constexpr ir::Type ir_type<f16> = ir::Type::f16;
template <> inline constexpr ir::Type ir_type<bf16> = ir::Type::bf16;
template <> inline constexpr ir::Type ir_type<f32> = ir::Type::f32;
template <> inline constexpr ir::Type ir_type<f64> = ir::Type::f64;
// clang-format on

}  // namespace detail

/// `bool`, a number of billow/scalars.hpp, or such an enumeration.
template <class T>
concept Scalar = detail::ir_type<T> != ir::Type::none;

/// A vector, or a struct made with `BILLOW_STRUCT`.
template <class T>
concept Aggregate = requires { typename T::BillowAggregate; };

template <class T>
concept DeviceType = Scalar<T> || Aggregate<T>;

namespace detail {

/// One member of an aggregate. `of(x)` picks it from the host struct or from any device form.
template <class T, class Getter>
struct Member {
  using Type = T;
  const char* name;
  Getter of;
};

template <class T, class Getter>
Member<T, Getter> member(const char* name, Getter getter) {
  return {name, getter};
}

template <class M>
using TypeOf = typename M::Type;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define BILLOW_DETAIL_SCAN(...) \
  BILLOW_DETAIL_SCAN8(BILLOW_DETAIL_SCAN8(BILLOW_DETAIL_SCAN8(BILLOW_DETAIL_SCAN8(__VA_ARGS__))))
#define BILLOW_DETAIL_SCAN8(...) \
  BILLOW_DETAIL_SCAN2(BILLOW_DETAIL_SCAN2(BILLOW_DETAIL_SCAN2(BILLOW_DETAIL_SCAN2(__VA_ARGS__))))
#define BILLOW_DETAIL_SCAN2(...) BILLOW_DETAIL_SCAN1(BILLOW_DETAIL_SCAN1(__VA_ARGS__))
#define BILLOW_DETAIL_SCAN1(...) __VA_ARGS__
#define BILLOW_DETAIL_CALL ()
#define BILLOW_DETAIL_AGAIN() BILLOW_DETAIL_NEXT
#define BILLOW_DETAIL_NEXT(apply, pair, ...) \
  apply pair __VA_OPT__(BILLOW_DETAIL_AGAIN BILLOW_DETAIL_CALL(apply, __VA_ARGS__))
#define BILLOW_DETAIL_EACH(apply, ...) BILLOW_DETAIL_SCAN(BILLOW_DETAIL_NEXT(apply, __VA_ARGS__))
#define BILLOW_DETAIL_HOST(type, name) type name{};
#define BILLOW_DETAIL_DEVICE(type, name) Form<type> name{};
#define BILLOW_DETAIL_MEMBER(type, name) \
  , ::billow::detail::member<type>(#name, [](auto& whole) -> auto& { return whole.name; })

/// Defines a struct for both host and device from one list of fields, which may be scalars, vectors
/// or other such structs: `BILLOW_STRUCT(Particle, (f32, mass), (Vec2<f32>, position));`
#define BILLOW_STRUCT(Name, ...)                                               \
  struct Name {                                                                \
    BILLOW_DETAIL_EACH(BILLOW_DETAIL_HOST, __VA_ARGS__)                        \
    bool operator==(const Name&) const = default;                              \
    using BillowAggregate = void;                                              \
    template <template <class> class Form>                                     \
    struct BillowFields {                                                      \
      BILLOW_DETAIL_EACH(BILLOW_DETAIL_DEVICE, __VA_ARGS__)                    \
    };                                                                         \
    template <class Use>                                                       \
    static auto billow_members(Use use) {                                      \
      return use(#Name BILLOW_DETAIL_EACH(BILLOW_DETAIL_MEMBER, __VA_ARGS__)); \
    }                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// Vectors move to and from memory in one access; 16 bytes at a time reach full bandwidth.
template <Scalar T>
BILLOW_STRUCT(Vec2, (T, x), (T, y));
template <Scalar T>
BILLOW_STRUCT(Vec4, (T, x), (T, y), (T, z), (T, w));

namespace detail {

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<Vec2<T>> = true;
template <class T>
inline constexpr bool is_vector<Vec4<T>> = true;

template <class T>
struct Shape {
  using Component = T;
  template <class U>
  using With = U;
};
template <class T>
struct Shape<Vec2<T>> {
  using Component = T;
  template <class U>
  using With = Vec2<U>;
};
template <class T>
struct Shape<Vec4<T>> {
  using Component = T;
  template <class U>
  using With = Vec4<U>;
};

/// The scalar of a vector; any other type is its own.
template <class T>
using Component = typename Shape<T>::Component;
/// U, or a vector of as many as T has.
template <class T, class U>
using Shaped = typename Shape<T>::template With<U>;

/// Calls `visit` with each `Member` of T, in order.
template <Aggregate T, class Visit>
void each_member(Visit visit) {
  T::billow_members([&](const char*, auto... members) { (visit(members), ...); });
}

/// Builds a device form of T from `make(member)` for each member, in order.
template <Aggregate T, template <class> class Form, class Make>
auto map_members(Make make) {
  return T::billow_members([&](const char*, auto... members) {
    return typename T::template BillowFields<Form>{make(members)...};
  });
}

/// Pads the last of `fields`, so that what follows starts at a multiple of `alignment`.
void pad(std::vector<ir::Field>& fields, u32 alignment);

/// Lays T out as the host's compiler does. A `bool`, which no buffer holds, takes a word.
template <DeviceType T>
void list_fields(std::vector<ir::Field>& fields, const std::string& path) {
  pad(fields, std::same_as<T, bool> ? sizeof(u32) : alignof(T));
  if constexpr (Scalar<T>) {
    fields.push_back({path, ir_type<T>});
  } else {
    each_member<T>([&]<class M>(M member) {
      list_fields<TypeOf<M>>(fields, path.empty() ? member.name : path + "_" + member.name);
    });
    pad(fields, alignof(T));
  }
}

/// T as the IR sees it: flattened to its scalars.
template <DeviceType T>
const ir::Element& element_of() {
  static const ir::Element element = [] {
    ir::Element made{.vector = is_vector<T>};
    if constexpr (Aggregate<T>) {
      made.name = T::billow_members([](const char* name, auto...) { return name; });
    }
    list_fields<T>(made.fields, "");
    return made;
  }();
  return element;
}

}  // namespace detail
}  // namespace billow
