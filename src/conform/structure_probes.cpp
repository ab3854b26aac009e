/// Each probe here takes one word, `x`, and gives a word that its op decides.

#include "conform/probe.hpp"

namespace billow::conform {
namespace {

using Word = Val<u32>;
using Body = std::function<Word(const Word& x, const Case& of)>;

/// Enough for several subgroups on any device.
constexpr u32 many_lanes = 256;
/// Old lavapipe left a loop after 65,535 trips.
constexpr u32 many_trips = 70'000;

Word mix(const Word& x) {
  return x * 0x9E3779B1 + 1;
}

class List {
 public:
  explicit List(std::vector<Probe>& probes) : probes_(probes) {}

  /// One body can test several ops that only occur together.
  void add(std::initializer_list<const char*> names, const Body& body, u32 lanes = 4,
           u32 cases = 16) const {
    for (const char* name : names) {
      probes_.push_back({{name, {ir::Type::u32}},
                         [body](const Case& of) { of.give(body(of.operand(0), of)); },
                         lanes,
                         1,
                         cases});
    }
  }

  /// Lanes of several workgroups each apply a word of their own to the result.
  void add_contended(const char* name,
                     const std::function<void(const Ref<u32>&, const Word&)>& apply) const {
    constexpr u32 groups = 4;
    const auto body = [apply](const Case& of) {
      apply(of.results[2 * of.number],
            mix(of.operand(0) ^ (global_index() % (groups * workgroup_size()))));
    };
    probes_.push_back({{name, {ir::Type::u32}}, body, 64, groups, 4});
  }

 private:
  std::vector<Probe>& probes_;
};

void add_built_ins(const List& list) {
  list.add({"constant"}, [](const Word& x, const Case&) {
    return x ^ 0xFFFFFFFE ^ bitcast<u32>(Val<f32>(-1.5F)) ^ bitcast<u32>(Val<i32>(-7));
  });
  list.add({"parameter", "size"},
           [](const Word& x, const Case& of) { return x + of.results.size() - 2 * of.count; });
  list.add(
      {"local_index"}, [](const Word& x, const Case&) { return x + local_index(); }, many_lanes);
  list.add({"group_index", "group_count"},
           [](const Word& x, const Case& of) { return x + group_count() - of.count; });
}

void add_subgroups(const List& list) {
  list.add(
      {"subgroup_size", "subgroup_index", "subgroup_lane"},
      [](const Word& x, const Case&) {
        return x + convert<u32>(workgroup_any(
                       subgroup_index() * subgroup_size() + subgroup_lane() != local_index()));
      },
      many_lanes);
  list.add(
      {"subgroup_scan.u32/wide", "subgroup_sum.u32/wide", "subgroup_ballot/wide"},
      [](const Word& x, const Case&) {
        const Val<Vec4<u32>> votes = subgroup_ballot((local_index() & 1) != 0);
        const Word odd =
            popcount(votes.x) + popcount(votes.y) + popcount(votes.z) + popcount(votes.w);
        return convert<u32>(workgroup_any(subgroup_scan(x) != x * (subgroup_lane() + 1) ||
                                          subgroup_sum(x) != x * subgroup_size() ||
                                          2 * odd != subgroup_size()));
      },
      many_lanes);
}

/// Lanes pass words round in fours, through workgroup memory and through a buffer.
Word pass_in_subgroup(const Word& x, const Case& of) {
  const SharedArray<u32> ring("ring", workgroup_size());
  Ref<u32> upper = of.results[2 * of.number + 1];
  Var<u32> held = x + local_index();
  for_(1, 12, [&](const Word& round) {
    ring[local_index()] = held;
    if_(local_index() == round % 4, [&] { upper = mix(upper) + held; });
    subgroup_barrier();
    held = mix(held) + ring[local_index() ^ (round % 4)];
    subgroup_barrier();
  });
  return held;
}

void add_memory(const List& list) {
  list.add({"declare", "load", "store"}, [](const Word& x, const Case&) {
    Var<u32> sum;
    for_(0, 3, [&](const Word& trip) {
      const PrivateArray<u32> fresh("fresh", 4);
      fresh[(x + trip) & 3] += x;
      sum = mix(sum) + fresh[x & 3];
    });
    return Word(sum);
  });
  list.add({"load_element", "store_element", "extract"}, [](const Word& x, const Case&) {
    const SharedArray<Vec4<u32>> vectors("vectors", workgroup_size());
    vectors[local_index()] = Val<Vec4<u32>>{{x, x + 1, x * 3, ~x}};
    const Val<Vec4<u32>> loaded = vectors[local_index()];
    return mix(mix(mix(loaded.x) + loaded.y) + loaded.z) + loaded.w;
  });
  list.add(
      {"load/out-of-range", "store/out-of-range"},
      [](const Word& x, const Case& of) {
        const SharedArray<u32> shared("shared", 1);
        const PrivateArray<u32> own("own", 1);
        const Word past_results = max(x, of.results.size());
        shared[0] = own[0] = 5;
        shared[x] = own[x] = of.results[past_results] = 7;
        return shared[0] + 10 * own[0] + 100 * (shared[x] + own[x] + of.results[past_results]);
      },
      1);
  list.add_contended("atomic_add.u32/contended",
                     [](const Ref<u32>& sum, const Word& x) { atomic_add(sum, x); });
  list.add_contended("atomic_max.u32/contended",
                     [](const Ref<u32>& most, const Word& x) { atomic_max(most, x); });
  list.add_contended("atomic_xor.u32/contended",
                     [](const Ref<u32>& sum, const Word& x) { atomic_xor(sum, x); });
  list.add_contended("atomic_compare_exchange.u32/contended",
                     [](const Ref<u32>& sum, const Word& x) {
                       loop([&] {
                         const Word seen = atomic_load(sum);
                         break_if(atomic_compare_exchange(sum, seen, seen + x) == seen);
                       });
                     });
}

void add_barriers(const List& list) {
  list.add(
      {"barrier"},
      [](const Word& x, const Case&) {
        const SharedArray<u32> ring("ring", many_lanes);
        Var<u32> held = x + local_index();
        for_(1, 20, [&](const Word& round) {
          ring[local_index()] = held;
          barrier();
          held = mix(held) + ring[(local_index() + 37 * round) % many_lanes];
          barrier();
        });
        return Word(held);
      },
      many_lanes, 4);
  list.add(
      {"storage_barrier"},
      [](const Word& x, const Case& of) {
        Ref<u32> upper = of.results[2 * of.number + 1];
        for_(0, many_lanes, 37, [&](const Word& lane) {
          if_(local_index() == lane, [&] { upper = mix(upper) + x; });
          storage_barrier();
        });
        return Word(upper);
      },
      many_lanes, 4);
  list.add(
      {"uniform_load"},
      [](const Word& x, const Case&) {
        Shared<u32> chosen("chosen");
        if_(local_index() == x % many_lanes, [&] { chosen = mix(x); });
        return uniform_load(chosen);
      },
      many_lanes);
}

void add_control(const List& list) {
  list.add({"if", "else", "end"}, [](const Word& x, const Case&) {
    Var<u32> result;
    if_((x & 1) != 0, [&] { result = x + 1; }).else_([&] {
      if_((x & 2) != 0, [&] { result = ~x; });
    });
    return Word(result);
  });
  list.add({"loop", "for", "break", "continue"}, [](const Word& x, const Case&) {
    Var<u32> sum;
    for_(x & 3, 40, 3, [&](const Word& trip) {
      if_(((x >> trip) & 1) != 0, [] { continue_(); });
      loop([&] {
        sum += trip | 1;
        break_if((sum & 7) == local_index());
      });
    });
    return Word(sum);
  });
  list.add(
      {"loop/long", "for/long"},
      [](const Word& x, const Case&) {
        Var<u32> state = x;
        Var<u32> trips;
        for_(0, many_trips + (x & 1), [&](const Word&) { state = mix(state); });
        while_([&] { return trips < many_trips + (x & 2); },
               [&] { state = mix(state) + (trips += 1); });
        return Word(state);
      },
      1, 0);
  list.add({"return"}, [](const Word& x, const Case&) {
    if_((x & 1) != 0, [] { return_(); });
    return mix(x);
  });
  list.add({"check"}, [](const Word& x, const Case&) {
    check((x | 1) != 0, "never");
    check((x | 1) == 0, expected_trap, 42);
    return mix(x);
  });
  list.add(
      {"print"},
      [](const Word& x, const Case&) {
        print_("probed {}", Word(42));
        return mix(x);
      },
      1);
}

}  // namespace

void add_structure_probes(std::vector<Probe>& probes, const Limits& limits) {
  const List list(probes);
  add_built_ins(list);
  if (limits.subgroups) {
    add_subgroups(list);
    list.add({"subgroup_barrier"}, pass_in_subgroup);
  }
  if (limits.subgroup_barrier) {
    list.add({"subgroup_barrier/wide"}, pass_in_subgroup, many_lanes, 4);
  }
  add_memory(list);
  add_barriers(list);
  add_control(list);
}

}  // namespace billow::conform
