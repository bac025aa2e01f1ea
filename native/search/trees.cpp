#include "search/trees.hpp"

#include <atomic>
#include <optional>
#include <unordered_set>

#include "search/grower.hpp"
#include "search/roots.hpp"

namespace pyitr::search {
namespace {

using Exact = Gains<std::int64_t>;
using Ranking = std::vector<RankedTree>;

// Leaves room for kSplitRoom, and stays below kMostUnderLimits.
template <class T>
constexpr int kTreeBits = std::numeric_limits<T>::digits - 6;

template <class T>
Gains<T> tree_gains(const Problem& problem, const double* scores) {
  Gains<T> gains = to_gains<T>(scores, problem.grid.n, problem.arms, kTreeBits<T>);
  for (T& gain : gains.values) gain *= kSplitRoom;
  return gains;
}

// A way to treat the patients. Its tree may be left to grow from `fork` until it is wanted.
struct Option {
  std::int64_t value;
  Fork fork;
  std::optional<Tree> tree;

  // The best first. Ties go to single arms, and then to column order.
  bool operator<(const Option& other) const {
    return value != other.value ? value > other.value : fork.test < other.fork.test;
  }
  RankedTree ranked(const Tree& grown, double unit) const {
    const std::int64_t without_costs = value + (-value & (kSplitRoom - 1));
    return {grown, static_cast<double>(without_costs / kSplitRoom) * unit};
  }
};

Option option_of(const Fork& fork, const Grown& grown) {
  return {grown.values[0] + grown.values[1] - 1, fork, grown.tree};
}

template <class T>
std::vector<Option> single_arms(const Problem& problem, const Gains<T>& gains) {
  std::vector<Option> options;
  for (int arm = 0; arm < problem.arms; ++arm) {
    Tree leaf;
    leaf[0].index = arm;
    if (problem.allows_for_all(arm)) options.push_back({gains.total(arm), {}, leaf});
  }
  return options;
}

// The best `top` options above `ceiling` that differ in who gets which arm.
Ranking list_distinct(const Problem& problem, const Tests& tests, const Exact& gains,
                      std::vector<Option>& options, std::int64_t ceiling, std::size_t top,
                      const Execution& execution) {
  std::stable_sort(options.begin(), options.end());
  Ranking ranking;
  Grower grower(problem, tests, gains);
  std::unordered_set<std::uint64_t> listed;
  std::vector<std::uint8_t> arms(gains.n);
  parallel_for(options.size(), {1, execution.progress}, [&](std::size_t at, int) {
    const Option& option = options[at];
    if (ranking.size() == top || option.value <= ceiling) return;
    const Tree tree = option.tree ? *option.tree : grower.grow(option.fork).tree;
    assign_arms(problem.grid, tree, arms.data());
    std::uint64_t assignment = 0;
    for (std::size_t i = 0; i < gains.n; ++i) assignment += arms[i] * patient_hash(i);
    if (listed.insert(assignment).second) ranking.push_back(option.ranked(tree, gains.unit));
  });
  return ranking;
}

// Scans in narrow lanes, which bounds every branch from above, and grows exactly only the branches
// whose bound could matter.
template <class T>
class Filter {
 public:
  Filter(const Problem& problem, const Tests& tests, const Exact& gains,
         const CoarseGains<T>& coarse, const Execution& execution)
      : problem_(problem),
        tests_(tests),
        gains_(gains),
        coarse_(coarse),
        execution_(execution),
        values_(problem, coarse.gains, execution),
        excess_(gains.n) {
    for (int arm = 1; arm < gains.arms; ++arm) {
      for (std::size_t i = 0; i < gains.n; ++i) {
        excess_[i] = std::max(excess_[i], gains.at(arm, i) - coarse.gains.at(arm, i) * coarse.step);
      }
    }
    for (const std::int64_t excess : excess_) all_excess_ += excess;
  }

  // Nothing if so many branches tie that exact lanes would be quicker.
  std::optional<Ranking> best(std::size_t top) {
    // One tree costs about as much to grow as 10 pairs of a root and a covariate do to scan.
    budget_ = static_cast<std::int64_t>(8 * top) + tests_.size() * problem_.grid.size() / 32;
    const std::vector<Fork> prospects = rank_prospects();
    std::vector<Option> options = single_arms(problem_, gains_);
    for (std::size_t done = 0;;) {
      const std::size_t count = std::min(prospects.size() - done, std::max(2 * top, done / 2));
      const std::size_t first = options.size();
      options.resize(first + count);
      parallel_for(count, execution_, [&](std::size_t at, int, const Checkpoint& checkpoint) {
        options[first + at] = settle(prospects[done + at].test, checkpoint);
      });
      if (budget_ < 0) return {};
      const bool all = (done += count) == prospects.size();
      const std::int64_t unseen = all ? std::numeric_limits<std::int64_t>::min()
                                      : ceiling(prospects[done].value(), all_excess_);
      Ranking ranking = list_distinct(problem_, tests_, gains_, options, unseen, top, execution_);
      if (all || ranking.size() == top) return ranking;
    }
  }

 private:
  // No exact value passes this, given the coarse one and the most that rounding can have hidden.
  std::int64_t ceiling(std::int64_t coarse_value, std::int64_t excess) const {
    return (coarse_value + kSplitRoom) * coarse_.step + excess;
  }

  std::vector<Fork> rank_prospects() const {
    std::vector<Fork> forks;
    for (int root = 0; root < tests_.size(); ++root) {
      Fork fork{root, {}};
      for (int side = 0; side < 2; ++side) {
        const T* values = values_.under(root, side);
        T best = values[kNone];
        for (int test = 0; test < tests_.size(); ++test) best = std::max(best, values[test]);
        fork.branches[side].value = best;
      }
      if (fork.allowed<T>()) forks.push_back(fork);
    }
    std::sort(forks.begin(), forks.end(),
              [](const Fork& a, const Fork& b) { return a.value() > b.value(); });
    return forks;
  }

  // The exact best tree under one root. Each round tries the most promising split on either side.
  Option settle(int root, const Checkpoint& checkpoint) {
    std::vector<std::uint8_t> meets(gains_.n, 1);
    keep_members(problem_.grid, tests_[root], meets.data());
    std::array<std::int64_t, 2> excess{};
    for (std::size_t i = 0; i < gains_.n; ++i) excess[0] += excess_[i] & -std::int64_t{meets[i]};
    excess[1] = all_excess_ - excess[0];

    Grower grower(problem_, tests_, gains_);
    Fork fork{root, {}};
    Grown best{{tests_[root]}, {kForbidden<std::int64_t>, kForbidden<std::int64_t>}};
    while (budget_ >= 0) {
      Fork trial = fork;
      std::array<bool, 2> open{};
      for (int side = 0; side < 2; ++side) {
        T* values = values_.under(root, side);
        T* next = std::max_element(values + kNone, values + tests_.size());
        open[side] =
            *next >= kForbidden<T> / 2 && ceiling(*next, excess[side]) >= best.values[side];
        trial.branches[side].test = static_cast<int>(next - values);
        *next = kForbidden<T>;
      }
      if (!open[0] && !open[1]) break;
      const Grown grown = grower.grow(trial);
      for (int side = 0; side < 2; ++side) {
        const bool earlier = trial.branches[side].test < fork.branches[side].test;
        if (!open[side] || grown.values[side] + earlier <= best.values[side]) continue;
        best.graft(grown, side);
        fork.branches[side] = trial.branches[side];
      }
      --budget_;
      checkpoint();
    }
    return option_of(fork, best);
  }

  const Problem& problem_;
  const Tests& tests_;
  const Exact& gains_;
  const CoarseGains<T>& coarse_;
  const Execution& execution_;
  BranchValues<T> values_;
  std::vector<std::int64_t> excess_;  // by patient: how far an exact gain can pass the coarse one
  std::int64_t all_excess_ = 0;
  std::atomic<std::int64_t> budget_{0};  // trees that may still be grown
};

template <class T>
std::optional<Ranking> filtered(const Problem& problem, const Tests& tests, const Exact& gains,
                                Grain grain, std::size_t top, const Execution& execution) {
  if (grain == Grain::rough && !rough_gains_pay(problem)) return {};
  // A tree may give each arm to those whom it suits best.
  const T most = problem.limited() ? kMostUnderLimits<T> : std::numeric_limits<T>::max();
  const auto coarse = coarsen<T>(gains, grain, most / (problem.arms - 1));
  if (!coarse) return {};
  return Filter<T>(problem, tests, gains, *coarse, execution).best(top);
}

}  // namespace

Ranking best_trees(const Problem& problem, const double* scores, std::size_t top,
                   const Execution& execution) {
  const Exact gains = tree_gains<std::int64_t>(problem, scores);
  const Tests tests(problem.grid, problem.grid.size());
  if (problem.depth == 3 && 2 * top < static_cast<std::size_t>(tests.size())) {
    auto found = filtered<std::int16_t>(problem, tests, gains, Grain::fine, top, execution);
    for (const Grain grain : {Grain::rough, Grain::fine}) {
      if (!found) found = filtered<std::int32_t>(problem, tests, gains, grain, top, execution);
    }
    if (found) return *found;
  }
  std::vector<Option> options = single_arms(problem, gains);
  if (problem.depth > 0) {
    for (const Fork& fork : find_forks(problem, gains, execution)) {
      if (fork.allowed<std::int64_t>()) options.push_back({fork.value(), fork, {}});
    }
  }
  return list_distinct(problem, tests, gains, options, std::numeric_limits<std::int64_t>::min(),
                       top, execution);
}

Ranking replicate_trees(const Problem& problem, const double* scores, std::size_t replicates,
                        const Execution& execution) {
  std::vector<Gains<std::int32_t>> gains(replicates);
  parallel_for(replicates, {execution.threads, {}}, [&](std::size_t at, int) {
    gains[at] = tree_gains<std::int32_t>(problem, scores + at * problem.grid.n * problem.arms);
  });
  const Tests tests(problem.grid, problem.grid.size());
  const auto forks =
      problem.depth > 0 ? best_forks(problem, gains, execution) : std::vector<Fork>(replicates);
  Ranking trees(replicates);
  parallel_for(replicates, execution, [&](std::size_t at, int) {
    std::vector<Option> options = single_arms(problem, gains[at]);
    if (forks[at].test != kNone) {
      options.push_back(option_of(forks[at], Grower(problem, tests, gains[at]).grow(forks[at])));
    }
    const Option& best = *std::min_element(options.begin(), options.end());
    trees[at] = best.ranked(*best.tree, gains[at].unit);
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
