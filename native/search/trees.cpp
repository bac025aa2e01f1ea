#include "search/trees.hpp"

#include <numeric>
#include <unordered_set>

#include "search/forks.hpp"

namespace pyitr::search {
namespace {

using Patients = std::vector<std::uint32_t>;

// A way to treat some patients: `root` is a split, or an arm for all.
struct Option {
  std::int64_t value;
  Condition root;
  Fork fork;
};

// Best first. `forks` is empty at depth 0.
template <class T>
std::vector<Option> rank_options(const Problem& problem, const Gains<T>& gains, const Roots& roots,
                                 const std::vector<Fork>& forks, bool whole_trial) {
  std::vector<Option> options;
  for (int arm = 0; arm < problem.arms; ++arm) {
    if (whole_trial ? problem.allows_for_all(arm)
                    : problem.had(arm) >= problem.limits.min_per_arm) {
      options.push_back({gains.total(arm), {kNone, arm}, {}});
    }
  }
  for (std::size_t lane = 1; lane < forks.size(); ++lane) {
    const auto& [yes, no] = forks[lane];
    if (std::min(yes.value, no.value) < kForbidden<T> / 2) continue;
    options.push_back(
        {yes.value + no.value - 1, roots.condition(static_cast<int>(lane)), forks[lane]});
  }
  std::stable_sort(options.begin(), options.end(),
                   [](const Option& a, const Option& b) { return a.value > b.value; });
  return options;
}

// Completes a tree of which the scan has named the first two levels.
template <class T>
class Grower {
 public:
  Grower(const Problem& problem, const Gains<T>& gains) : problem_(problem), gains_(gains) {}

  RankedTree grow(const Option& option) {
    tree_ = {option.root};
    if (option.root.covariate != kNone) {
      Patients everyone(gains_.n);
      std::iota(everyone.begin(), everyone.end(), 0);
      const auto sides = divide(everyone, option.root);
      for (int side = 0; side < 2; ++side) branch(1 + side, sides[side], option.fork[side].split);
    }
    const std::int64_t steps = (option.value + (-option.value & (kSplitRoom - 1))) / kSplitRoom;
    return {tree_, static_cast<double>(steps) * gains_.unit};
  }

 private:
  void branch(std::size_t place, const Patients& patients, Condition split) {
    tree_[place] = split.covariate == kNone ? best_step(patients, 0) : split;
    if (split.covariate == kNone) return;
    const auto sides = divide(patients, split);
    for (int side = 0; side < 2; ++side) {
      const bool may_split = problem_.depth == 3 && place < 3;
      branch(2 * place + 1 + side, sides[side], may_split ? last_split(sides[side]) : Condition{});
    }
  }

  Condition last_split(const Patients& patients) const {
    const Condition step = best_step(patients, 1);
    return step.covariate == kNone ? Condition{} : step;
  }

  std::array<Patients, 2> divide(const Patients& patients, Condition split) const {
    std::vector<std::uint8_t> holds(gains_.n, 1);
    keep_members(problem_.grid, split, holds.data());
    std::array<Patients, 2> sides{Patients(patients.size()), Patients(patients.size())};
    std::size_t yes = 0, no = 0;
    for (const std::uint32_t patient : patients) {
      sides[0][yes] = sides[1][no] = patient;
      yes += holds[patient];
      no += !holds[patient];
    }
    sides[0].resize(yes);
    sides[1].resize(no);
    return sides;
  }

  // The best arm, or at depth 1 the best arm or split, for these patients as a problem of their
  // own.
  Condition best_step(const Patients& patients, int depth) const {
    auto gather = [&]<class Value>(const Value* from, std::size_t rows) {
      std::vector<Value> to(rows * patients.size());
      Value* next = to.data();
      for (std::size_t row = 0; row < rows; ++row, from += gains_.n) {
        for (const std::uint32_t patient : patients) *next++ = from[patient];
      }
      return to;
    };
    const int covariates = depth * problem_.grid.size();
    const Limits& limits = problem_.limits;
    const std::vector<Slot> slots = gather(problem_.grid.slots, covariates);
    const Gains<T> gains{patients.size(), gains_.arms,
                         gather(gains_.values.data(), gains_.arms - 1)};
    const Problem part{
        {patients.size(), problem_.grid.axes, slots.data()},
        problem_.arms,
        depth,
        {limits.min_size, static_cast<std::int64_t>(patients.size()), limits.min_per_arm, kNone,
         gather(limits.received.data(), problem_.counts_arms())}};
    const Roots roots(part.grid, covariates);
    const auto forks = depth > 0 ? find_forks(part, gains, roots, {}) : std::vector<Fork>{};
    return rank_options(part, gains, roots, forks, false)[0].root;
  }

  const Problem& problem_;
  const Gains<T>& gains_;
  Tree tree_;
};

template <class T>
Gains<T> tree_gains(const Problem& problem, const double* scores) {
  Gains<T> gains = to_gains<T>(scores, problem.grid.n, problem.arms, kTreeBits<T>);
  for (T& gain : gains.values) gain *= kSplitRoom;
  return gains;
}

// A first split, and a value that no tree under it exceeds.
struct Prospect {
  std::int64_t ceiling;
  Condition root;
};

// By narrow lanes, the highest ceiling first. These lanes have no room for forbidden leaves or for
// more than one arm's gains, and repay a second scan only at depth 3. Otherwise there are none.
template <class T>
std::vector<Prospect> find_prospects(const Problem& problem, const Gains<std::int64_t>& gains,
                                     const Roots& roots, const Execution& execution) {
  if (problem.limited() || problem.arms > 2 || problem.depth < 3) return {};
  const auto coarse = coarsen<T>(gains);
  if (!coarse) return {};
  const std::vector<Fork> forks = find_forks(problem, coarse->gains, roots, execution);
  std::vector<Prospect> prospects;
  for (int lane = 1; lane < roots.size(); ++lane) {
    const std::int64_t steps =
        forks[lane][0].value + forks[lane][1].value + kSplitRoom + coarse->slack;
    prospects.push_back({steps * coarse->step, roots.condition(lane)});
  }
  std::sort(prospects.begin(), prospects.end(),
            [](const Prospect& a, const Prospect& b) { return a.ceiling > b.ceiling; });
  return prospects;
}

// The first `top` options above `ceiling` that differ in who gets which arm.
std::vector<RankedTree> grow_distinct(const Problem& problem, const Gains<std::int64_t>& gains,
                                      const std::vector<Option>& options, std::int64_t ceiling,
                                      std::size_t top, const Execution& execution) {
  std::vector<RankedTree> ranked;
  std::unordered_set<std::uint64_t> listed;
  std::vector<std::uint8_t> arms(gains.n);
  parallel_for(options.size(), {1, execution.progress}, [&](std::size_t at, int) {
    if (ranked.size() == top || options[at].value <= ceiling) return;
    const RankedTree grown = Grower(problem, gains).grow(options[at]);
    assign_arms(problem.grid, grown.tree, arms.data());
    std::uint64_t assignment = 0;
    for (std::size_t i = 0; i < gains.n; ++i) assignment += arms[i] * patient_hash(i);
    if (listed.insert(assignment).second) ranked.push_back(grown);
  });
  return ranked;
}

}  // namespace

std::vector<RankedTree> best_trees(const Problem& problem, const double* scores, std::size_t top,
                                   const Execution& execution) {
  const auto gains = tree_gains<std::int64_t>(problem, scores);
  auto solve = [&](const Roots& roots, std::int64_t ceiling) {
    const auto forks =
        problem.depth > 0 ? find_forks(problem, gains, roots, execution) : std::vector<Fork>{};
    const auto options = rank_options(problem, gains, roots, forks, true);
    return grow_distinct(problem, gains, options, ceiling, top, execution);
  };

  // Exact lanes for the best prospects only, and for more if those do not settle the list.
  const Roots all(problem.grid, problem.grid.size());
  auto prospects = find_prospects<std::int16_t>(problem, gains, all, execution);
  if (prospects.empty()) prospects = find_prospects<std::int32_t>(problem, gains, all, execution);
  for (std::size_t count = (2 * top + 8) / 8 * 8 - 1; 2 * count < prospects.size();
       count = 2 * count + 1) {
    std::vector<Condition> chosen;
    for (std::size_t at = 0; at < count; ++at) chosen.push_back(prospects[at].root);
    std::sort(chosen.begin(), chosen.end());
    const auto ranked = solve(Roots(problem.grid, chosen), prospects[count].ceiling);
    if (ranked.size() == top) return ranked;
  }
  return solve(all, std::numeric_limits<std::int64_t>::min());
}

std::vector<RankedTree> replicate_trees(const Problem& problem, const double* scores,
                                        std::size_t replicates, const Execution& execution) {
  std::vector<Gains<std::int32_t>> gains(replicates);
  parallel_for(replicates, {execution.threads, {}}, [&](std::size_t at, int) {
    gains[at] = tree_gains<std::int32_t>(problem, scores + at * problem.grid.n * problem.arms);
  });
  const Roots roots(problem.grid, problem.grid.size());
  const auto forks = problem.depth > 0 && replicates > 0
                         ? find_forks(problem, gains, roots, execution)
                         : std::vector<std::vector<Fork>>(replicates);
  std::vector<RankedTree> trees(replicates);
  parallel_for(replicates, execution, [&](std::size_t at, int) {
    const Option best = rank_options(problem, gains[at], roots, forks[at], true)[0];
    trees[at] = Grower(problem, gains[at]).grow(best);
  });
  return trees;
}

void assign_arms(const Grid& grid, const Tree& tree, std::uint8_t* arms) {
  // Node by node, so that each pass is a vector loop. Until the end `arms` holds each one's node.
  const std::size_t n = grid.n;
  std::vector<std::uint8_t> holds(n);
  std::fill_n(arms, n, std::uint8_t{0});
  for (std::uint8_t place = 0; place < tree.size() / 2; ++place) {
    if (tree[place].covariate == kNone) continue;
    std::fill(holds.begin(), holds.end(), 1);
    keep_members(grid, tree[place], holds.data());
    const std::uint8_t* __restrict yes = holds.data();
    for (std::size_t i = 0; i < n; ++i) {
      arms[i] = static_cast<std::uint8_t>(arms[i] + (arms[i] == place) * (place + 2 - yes[i]));
    }
  }
  for (std::size_t i = 0; i < n; ++i) arms[i] = static_cast<std::uint8_t>(tree[arms[i]].index);
}

}  // namespace pyitr::search
