#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/convert.hpp"
#include "search/binning.hpp"
#include "search/importance.hpp"
#include "search/ranking.hpp"
#include "search/replicates.hpp"
#include "search/trees.hpp"

namespace pyitr::bindings {
namespace {

using namespace search;
using Slots = nb::ndarray<Slot, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using AxisTuple = std::tuple<int, int, bool>;

// Keeps the array that the grid points into alive.
struct HeldProblem : Problem {
  Input<Slot, 2> slots;
};

void make_problem(HeldProblem* self, Input<Slot, 2> slots, const std::vector<AxisTuple>& axes,
                  int arms, int depth, std::int64_t min_size, std::int64_t max_treated,
                  std::int64_t min_per_arm, int inside, Input<std::int64_t, 1> received) {
  require(slots.shape(0) == axes.size() && slots.shape(1) > 0, "slots must be axes by patients");
  require(min_per_arm == 0 || received.size() == slots.shape(1), "an arm is needed per patient");
  require(arms >= 2 && arms <= kMostArms && depth >= 0 && depth <= 3, "arms or depth out of range");
  Grid grid{slots.shape(1), {}, slots.data()};
  for (const auto& [kind, splits, gaps] : axes) {
    require(splits > 0, "an axis must have a split");
    grid.axes.push_back({static_cast<Axis::Kind>(kind), splits, gaps});
  }
  Limits limits{min_size,
                max_treated,
                min_per_arm,
                inside,
                {received.data(), received.data() + received.size()}};
  new (self) HeldProblem{{grid, arms, depth, std::move(limits)}, slots};
}

Gains<std::int64_t> exact_gains(const Problem& problem, const Input<double, 2>& scores) {
  require(scores.size() == problem.grid.n * problem.arms, "scores must be patients by arms");
  return to_gains<std::int64_t>(scores.data(), problem.grid.n, problem.arms, kExactBits);
}

template <class Conditions>
void append(std::vector<std::int32_t>& flat, const Conditions& conditions) {
  for (const Condition& at : conditions) flat.insert(flat.end(), {at.covariate, at.index});
}

template <class Conditions>
Conditions read(const std::int32_t* flat) {
  Conditions conditions;
  for (Condition& condition : conditions) condition = {flat[0], flat[1]}, flat += 2;
  return conditions;
}

// Rules as rows of three conditions, the inside arm and the outside arm; then gains and sizes.
auto to_python(const std::vector<Ranked>& ranked, double unit) {
  std::vector<std::int32_t> rules;
  std::vector<double> gains;
  std::vector<std::int64_t> sizes;
  for (const Ranked& entry : ranked) {
    append(rules, entry.rule.box);
    rules.insert(rules.end(), {entry.rule.inside, entry.rule.outside});
    gains.push_back(static_cast<double>(entry.value) * unit);
    sizes.push_back(entry.size);
  }
  const std::size_t count = ranked.size();
  return std::tuple(to_numpy(std::move(rules), {count, 8}), to_numpy(std::move(gains), {count}),
                    to_numpy(std::move(sizes), {count}));
}

auto to_python(const std::vector<RankedTree>& ranked) {
  std::vector<std::int32_t> nodes;
  std::vector<double> gains;
  for (const RankedTree& entry : ranked) {
    append(nodes, entry.tree);
    gains.push_back(entry.gain);
  }
  const std::size_t count = ranked.size();
  return std::pair(to_numpy(std::move(nodes), {count, 15, 2}), to_numpy(std::move(gains), {count}));
}

template <class Conditions, class Mark>
auto per_patient(const Problem& problem, const Input<std::int32_t, 3>& rows, Mark&& mark) {
  const std::size_t count = rows.shape(0), n = problem.grid.n, width = 2 * Conditions{}.size();
  require(rows.size() == count * width, "wrong number of conditions");
  std::vector<std::uint8_t> marks(count * n);
  for (std::size_t at = 0; at < count; ++at) {
    mark(problem.grid, read<Conditions>(rows.data() + at * width), marks.data() + at * n);
  }
  return to_numpy(std::move(marks), {count, n});
}

}  // namespace

void bind_search(nb::module_ module) {
  module.attr("VALUE_BOUND") = std::int64_t{1} << (kExactBits + 1);
  module.def("resolution", &resolution);

  module.def("bin_by_quantiles", [](Input<double, 1> values, Input<double, 1> sorted,
                                    std::size_t count, Slots slots) {
    require(values.size() == sorted.size() && values.size() == slots.size(), "lengths differ");
    const Cuts cuts = quantile_cuts(sorted.data(), sorted.size(), count);
    assign_slots(values.data(), values.size(), cuts.below, slots.data());
    return std::tuple(cuts.below, cuts.above, cuts.gaps);
  });

  module.def("bin_by_cuts",
             [](Input<double, 1> values, const std::vector<double>& cuts, Slots slots) {
               require(values.size() == slots.size(), "lengths differ");
               assign_slots(values.data(), values.size(), cuts, slots.data());
             });

  nb::class_<HeldProblem>(module, "Problem")
      .def("__init__", &make_problem, "slots"_a, "axes"_a, "arms"_a, "depth"_a, "min_size"_a,
           "max_treated"_a, "min_per_arm"_a, "inside"_a, "received"_a)
      .def(
          "best_rules",
          [](const HeldProblem& self, Input<double, 2> scores, std::size_t top, int part, int parts,
             int threads, nb::callable progress) {
            const auto gains = exact_gains(self, scores);
            const auto pairs = covariate_pairs(self.grid, self.depth, part, parts);
            const auto ranked = without_gil(
                [&] { return best_rules(self, gains, pairs, top, execution(threads, progress)); });
            return to_python(ranked, gains.unit);
          },
          "scores"_a, "top"_a, "part"_a, "parts"_a, "threads"_a, "progress"_a)
      .def(
          "rank_rules",
          [](const HeldProblem& self, Input<double, 2> scores, Input<std::int32_t, 2> rows,
             std::size_t top) {
            require(rows.shape(1) == 8, "a rule has eight numbers");
            const auto gains = exact_gains(self, scores);
            std::vector<Rule> rules;
            for (const auto* row = rows.data(); row < rows.data() + rows.size(); row += 8) {
              rules.push_back({read<Box>(row), row[6], row[7]});
            }
            return to_python(rank_rules(self, gains, rules, top, {}), gains.unit);
          },
          "scores"_a, "rules"_a, "top"_a)
      .def(
          "tally",
          [](const HeldProblem& self, Input<double, 2> scores, std::int64_t low, std::int64_t high,
             std::int64_t wanted, bool count_all, int part, int parts, int threads,
             nb::callable progress) {
            require(low <= high && wanted > 0, "nothing to tally");
            const auto gains = exact_gains(self, scores);
            const auto pairs = covariate_pairs(self.grid, self.depth, part, parts);
            Tally tally = without_gil([&] {
              return tally_rules(self, gains, pairs, low, high, wanted, count_all, parts == 1,
                                 execution(threads, progress));
            });
            const std::size_t buckets = kBuckets, width = self.grid.size() + 1;
            return std::tuple(to_numpy(std::move(tally.counts), {buckets, width}),
                              to_numpy(std::move(tally.least), {buckets}),
                              to_numpy(std::move(tally.greatest), {buckets}), tally.admitted);
          },
          "scores"_a, "low"_a, "high"_a, "wanted"_a, "count_all"_a, "part"_a, "parts"_a,
          "threads"_a, "progress"_a)
      .def(
          "box_extremes",
          [](const HeldProblem& self, Input<float, 2> differences, int arm, int other, int threads,
             nb::callable progress) {
            require(differences.shape(1) == self.grid.n, "a difference is needed per patient");
            require(std::min(arm, other) >= 0 && std::max(arm, other) < self.arms, "no such arm");
            const std::size_t count = differences.shape(0), depth = self.depth;
            BoxExtremes found = without_gil([&] {
              return box_extremes(self, differences.data(), count, arm, other,
                                  execution(threads, progress));
            });
            std::vector<std::int32_t> boxes;
            for (const Box& box : found.boxes) append(boxes, box);
            return std::pair(to_numpy(std::move(found.sums), {count, depth, 2}),
                             to_numpy(std::move(boxes), {count, depth, 2, 3, 2}));
          },
          "differences"_a, "arm"_a, "other"_a, "threads"_a, "progress"_a)
      .def(
          "best_trees",
          [](const HeldProblem& self, Input<double, 2> scores, std::size_t top, int threads,
             nb::callable progress) {
            require(scores.size() == self.grid.n * self.arms, "scores must be patients by arms");
            return to_python(without_gil([&] {
              return best_trees(self, scores.data(), top, execution(threads, progress));
            }));
          },
          "scores"_a, "top"_a, "threads"_a, "progress"_a)
      .def(
          "replicate_trees",
          [](const HeldProblem& self, Input<double, 3> scores, int threads, nb::callable progress) {
            const std::size_t count = scores.shape(0);
            require(scores.size() == count * self.grid.n * self.arms, "wrong shape of scores");
            return to_python(without_gil([&] {
              return replicate_trees(self, scores.data(), count, execution(threads, progress));
            }));
          },
          "scores"_a, "threads"_a, "progress"_a)
      .def("members",
           [](const HeldProblem& self, Input<std::int32_t, 3> boxes) {
             return per_patient<Box>(self, boxes, mark_members);
           })
      .def("tree_arms", [](const HeldProblem& self, Input<std::int32_t, 3> trees) {
        return per_patient<Tree>(self, trees, assign_arms);
      });
}

}  // namespace pyitr::bindings
