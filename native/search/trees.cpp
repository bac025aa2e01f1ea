#include "search/trees.hpp"

#include <numeric>
#include <unordered_set>

#include "search/tree_scan.hpp"

namespace pyitr::search {
namespace {

// The patients who reach one node, as a problem of their own.
template <class T>
class Node {
 public:
  Node(const Problem& problem, Gains<T> gains, const Execution& execution)
      : problem_(problem), gains_(std::move(gains)), execution_(execution) {}

  Node(const Node& parent, const std::vector<std::uint32_t>& patients)
      : problem_(parent.problem_), gains_{patients.size(), problem_.arms, {}},
        execution_{1, parent.execution_.progress} {
    auto gather = [&](const auto* from, std::size_t rows, auto& to) {
      to.resize(rows * patients.size());
      auto* next = to.data();
      for (std::size_t row = 0; row < rows; ++row, from += parent.gains_.n) {
        for (const std::uint32_t patient : patients) *next++ = from[patient];
      }
    };
    --problem_.depth;
    gather(parent.gains_.values.data(), problem_.arms - 1, gains_.values);
    gather(parent.problem_.grid.slots, problem_.depth > 0 ? problem_.grid.size() : 0, slots_);
    gather(parent.problem_.limits.received.data(), problem_.counts_arms(), problem_.limits.received);
    problem_.grid.n = patients.size();
    problem_.grid.slots = slots_.data();
    problem_.limits.max_treated = problem_.n();
  }

  // A way to treat the node: `root` is a split, or an arm for all.
  struct Option {
    std::int64_t value;
    Condition root;
    Fork fork;
  };

  // Best first.
  std::vector<Option> options(bool whole_trial) const {
    std::vector<Option> options;
    for (int arm = 0; arm < problem_.arms; ++arm) {
      if (whole_trial ? problem_.allows_for_all(arm)
                      : problem_.had(arm) >= problem_.limits.min_per_arm) {
        options.push_back({gains_.total(arm), {kNone, arm}, {}});
      }
    }
    if (problem_.depth > 0) {
      const Roots roots(problem_.grid, problem_.grid.size());
      const std::vector<Fork> forks = scan_trees(problem_, gains_, roots, execution_);
      for (int lane = 1; lane < roots.size(); ++lane) {
        const auto& [yes, no] = forks[lane];
        if (std::min(yes.value, no.value) < kForbidden<T> / 2) continue;
        options.push_back({yes.value + no.value - 1, roots.condition(lane), forks[lane]});
      }
    }
    std::stable_sort(options.begin(), options.end(),
                     [](const Option& a, const Option& b) { return a.value > b.value; });
    return options;
  }

  void grow(const Option& option, Tree& tree, std::size_t place) const {
    tree[place] = option.root;
    if (option.root.covariate == kNone) return;
    std::vector<std::uint8_t> holds(gains_.n, 1);
    keep_members(problem_.grid, option.root, holds.data());
    for (int side = 0; side < 2; ++side) {
      std::vector<std::uint32_t> patients;
      for (std::uint32_t i = 0; i < gains_.n; ++i) {
        if (holds[i] != side) patients.push_back(i);
      }
      Node child(*this, patients);
      // At depth 3 the scan has already named the next split, or found a leaf best.
      const Condition next = option.fork[side].split;
      if (problem_.depth == 3 && next.covariate == kNone) child.problem_.depth = 0;
      const Option best = next.covariate != kNone ? Option{0, next, {}} : child.options(false)[0];
      child.grow(best, tree, 2 * place + 1 + side);
    }
  }

 private:
  Problem problem_;
  Gains<T> gains_;
  Execution execution_;
  std::vector<Slot> slots_;
};

template <class T>
std::vector<RankedTree> rank_trees(const Problem& problem, const double* scores, std::size_t top,
                                   const Execution& execution) {
  const std::size_t n = problem.grid.n;
  Gains<T> gains = to_gains<T>(scores, n, problem.arms, kTreeBits<T>);
  const double unit = gains.unit;
  for (T& gain : gains.values) gain *= kSplitRoom;
  const Node<T> trial(problem, std::move(gains), execution);

  std::vector<RankedTree> ranked;
  std::unordered_set<std::uint64_t> listed;
  std::vector<std::uint8_t> arms(n);
  const auto options = trial.options(true);
  parallel_for(options.size(), {1, execution.progress}, [&](std::size_t at, int) {
    if (ranked.size() == top) return;
    Tree tree;
    trial.grow(options[at], tree, 0);
    if (top > 1) {
      assign_arms(problem.grid, tree, arms.data());
      std::uint64_t assignment = 0;
      for (std::size_t i = 0; i < n; ++i) assignment += arms[i] * patient_hash(i);
      if (!listed.insert(assignment).second) return;
    }
    const std::int64_t steps = (options[at].value + (-options[at].value & (kSplitRoom - 1))) / kSplitRoom;
    ranked.push_back({tree, static_cast<double>(steps) * unit});
  });
  return ranked;
}

}  // namespace

std::vector<RankedTree> best_trees(const Problem& problem, const double* scores, std::size_t top,
                                   const Execution& execution) {
  return rank_trees<std::int64_t>(problem, scores, top, execution);
}

std::vector<RankedTree> replicate_trees(const Problem& problem, const double* scores,
                                        std::size_t replicates, const Execution& execution) {
  std::vector<RankedTree> trees(replicates);
  parallel_for(replicates, execution, [&](std::size_t replicate, int, const Checkpoint& pause) {
    const double* own = scores + replicate * problem.grid.n * problem.arms;
    trees[replicate] = rank_trees<std::int32_t>(problem, own, 1, {1, [&](double) { pause(); }})[0];
  });
  return trees;
}

void assign_arms(const Grid& grid, const Tree& tree, std::uint8_t* arms) {
  for (std::size_t i = 0; i < grid.n; ++i) {
    std::size_t place = 0;
    for (int covariate; (covariate = tree[place].covariate) != kNone;) {
      place = 2 * place + 2 - grid.axes[covariate].holds(tree[place].index, grid.column(covariate)[i]);
    }
    arms[i] = static_cast<std::uint8_t>(tree[place].index);
  }
}

}  // namespace pyitr::search
