// The value of the best tree under every first split.
#pragma once

#include <memory>
#include <vector>

#include "common/parallel.hpp"
#include "search/roots.hpp"

namespace pyitr::search {

// Gains are multiples of this and each split costs 1, so that equal values favour fewer splits.
constexpr int kSplitRoom = 8;

// The value of a leaf that breaks a limit. The sum of two does not overflow.
template <class T>
constexpr T kForbidden = std::numeric_limits<T>::min() / 2 + kSplitRoom;

// Leaves room for kSplitRoom, and keeps a forbidden leaf plus any other below every allowed value.
template <class T>
constexpr int kTreeBits = std::numeric_limits<T>::digits - 6;

struct Branch {
  std::int64_t value = std::numeric_limits<std::int64_t>::min();
  Condition split;  // recorded at depth 3 only; no covariate if the branch is a leaf
};

// The branches where the root's condition holds and where it fails.
using Fork = std::array<Branch, 2>;

// The conditions that split an axis in different ways: both sides only if it has gaps.
inline int test_count(Axis axis) { return axis.gaps ? axis.conditions() : axis.splits; }
inline int test_condition(Axis axis, int test) { return axis.gaps ? test : 2 * test; }

// `Arms` is 2, or 0 for any number.
template <class V, int Arms>
class TreeScanner {
  using T = Lane<V>;

 public:
  TreeScanner(const Problem& problem, const Roots& roots, const Channels<T>& channels, int blocks)
      : problem_(problem),
        grid_(problem.grid),
        channels_(channels),
        min_size_(static_cast<T>(problem.limits.min_size)),
        min_per_arm_(static_cast<T>(problem.limits.min_per_arm)),
        tables_(grid_, roots, channels, problem.depth - 1) {
    for (const Axis& axis : grid_.axes) starts_.push_back(starts_.back() + 2 * test_count(axis));
    regions_ = problem.depth == 3 ? starts_.back() : 0;
    best_ = Buffer<V>(2 * blocks * (regions_ + 1));
  }

  void scan(int first_block, int blocks, std::vector<Fork>& forks, const Checkpoint& checkpoint) {
    for (std::size_t at = 0; at < 2 * blocks * (regions_ + 1); ++at) best_[at] = forbidden();
    std::size_t work = 0;
    auto each_side = [&](Pair pair, auto&& visit) {
      const Plane plane(grid_, pair);
      tables_.start(pair, plane);
      for (int block = 0; block < blocks; ++block) {
        if (first_block + block > 0) tables_.fill(plane, first_block + block);
        for (int side = 0; side < 2; ++side) {
          if (side == 1) tables_.complement(plane);
          visit(plane, best_.data() + (2 * block + side) * (regions_ + 1));
        }
        if ((work += grid_.n + 16 * plane.cells) > 1'000'000) {
          checkpoint();
          work = 0;
        }
      }
    };
    each_side({kNone, kNone}, [&](const Plane&, V* best) {
      best[regions_] = leaf([](const V* table) { return table[0]; });
    });
    for (int first = 0; problem_.depth > 1 && first < grid_.size(); ++first) {
      each_side({first, kNone}, [&](const Plane& plane, V* best) { split_once(plane, first, best); });
      for (int second = first; problem_.depth == 3 && second < grid_.size(); ++second) {
        each_side({first, second}, [&](const Plane& plane, V* best) {
          split_twice(plane, best + starts_[first], best + starts_[second]);
        });
      }
    }
    for (int at = 0; at < 2 * blocks; ++at) {
      choose_splits(best_.data() + at * (regions_ + 1), (first_block + at / 2) * kLanes<V>, at % 2,
                    forks);
    }
  }

 private:
  static V forbidden() { return broadcast<V>(kForbidden<T>); }
  static V forbid_negative(V value, V room) { return room < 0 ? forbidden() : value; }

  // The value of the best allowed arm in a region. `read` gives the region's sum in a table.
  template <class Read>
  V leaf(Read&& read) const {
    const int arms = Arms > 0 ? Arms : problem_.arms;
    auto with_arm = [&](int arm, V gain) {
      if (channels_.first_had_channel == kNone) return gain;
      const V had = read(tables_.table(channels_.first_had_channel + arm));
      return forbid_negative(gain, had - broadcast<V>(min_per_arm_));
    };
    V best = with_arm(0, V{});
    for (int arm = 1; arm < arms; ++arm) {
      best = lane_max(best, with_arm(arm, read(tables_.table(arm - 1))));
    }
    if (channels_.size_channel == kNone) return best;
    const V size = read(tables_.table(channels_.size_channel));
    return forbid_negative(best, size - broadcast<V>(min_size_));
  }

  // At depth 2 this gives the branch's value. At depth 3 it gives each region's value as a leaf.
  void split_once(const Plane& plane, int covariate, V* best) const {
    for (int test = 0; test < test_count(plane.down); ++test) {
      const int row = test_condition(plane.down, test);
      const V yes = leaf([&](const V* table) { return plane.at(table, row, 0); });
      const V no =
          leaf([&](const V* table) { return table[plane.cells - 1] - plane.at(table, row, 0); });
      if (problem_.depth == 2) {
        best[0] = lane_max(best[0], yes + no - 1);
      } else {
        V* regions = best + starts_[covariate] + 2 * test;
        regions[0] = lane_max(regions[0], yes);
        regions[1] = lane_max(regions[1], no);
      }
    }
  }

  // Four quadrants serve twice: split `down` then `across`, and the other way round.
  void split_twice(const Plane& plane, V* down, V* across) const {
    if (!plane.down.gaps && !plane.across.gaps) return split_twice<false>(plane, down, across);
    split_twice<true>(plane, down, across);
  }

  template <bool Gaps>
  void split_twice(const Plane plane, V* down, V* across) const {
    const int last = plane.stride - 1, across_tests = test_count(plane.across);
    for (int a = 0; a < test_count(plane.down); ++a) {
      const int row = Gaps ? test_condition(plane.down, a) : 2 * a;
      V best_yes = forbidden(), best_no = forbidden();
      for (int b = 0; b < across_tests; ++b) {
        const int column = Gaps ? test_condition(plane.across, b) : 2 * b;
        auto both = [&](const V* table) { return plane.box(table, row, column); };
        auto in_row = [&](const V* table) { return plane.at(table, row, last); };
        auto in_column = [&](const V* table) {
          const V* everyone = table + plane.cells - plane.stride;
          const V first = everyone[column / 2];
          return column % 2 == 0 ? first : everyone[plane.across.splits] - first;
        };
        const V yes_yes = leaf(both);
        const V yes_no = leaf([&](const V* table) { return in_row(table) - both(table); });
        const V no_yes = leaf([&](const V* table) { return in_column(table) - both(table); });
        const V no_no = leaf([&](const V* table) {
          return (table[plane.cells - 1] - in_row(table)) - (in_column(table) - both(table));
        });
        best_yes = lane_max(best_yes, yes_yes + yes_no);
        best_no = lane_max(best_no, no_yes + no_no);
        across[2 * b] = lane_max(across[2 * b], yes_yes + no_yes - 1);
        across[2 * b + 1] = lane_max(across[2 * b + 1], yes_no + no_no - 1);
      }
      down[2 * a] = lane_max(down[2 * a], best_yes - 1);
      down[2 * a + 1] = lane_max(down[2 * a + 1], best_no - 1);
    }
  }

  void choose_splits(const V* best, int first_lane, int side, std::vector<Fork>& forks) const {
    const int lanes = std::min<int>(kLanes<V>, static_cast<int>(forks.size()) - first_lane);
    for (int lane = 0; lane < lanes; ++lane) {
      Branch branch{best[regions_][lane], {}};
      for (int covariate = 0; regions_ > 0 && covariate < grid_.size(); ++covariate) {
        for (int at = starts_[covariate]; at < starts_[covariate + 1]; at += 2) {
          const std::int64_t value = best[at][lane] + best[at + 1][lane] - 1;
          if (value <= branch.value) continue;
          const int test = (at - starts_[covariate]) / 2;
          branch = {value, {covariate, test_condition(grid_.axes[covariate], test)}};
        }
      }
      forks[first_lane + lane][side] = branch;
    }
  }

  const Problem& problem_;
  const Grid& grid_;
  const Channels<T>& channels_;
  T min_size_, min_per_arm_;
  RootTables<V> tables_;
  std::vector<int> starts_{0};
  std::size_t regions_;
  // For each block and side: the best value with one more split in each region that a second split
  // makes, then the value of the side as a whole.
  Buffer<V> best_;
};

// A fork for each lane of `roots`.
template <class T>
std::vector<Fork> scan_trees(const Problem& problem, const Gains<T>& gains, const Roots& roots,
                             const Execution& execution) {
  const Channels<T> channels(problem, gains, problem.limited());
  std::vector<Fork> forks(roots.size());
  auto run = [&]<class V, int Arms>() {
    // Each task also fills block 0, for the totals, so it should have several blocks of its own.
    const int blocks = (roots.size() + kLanes<V> - 1) / kLanes<V>;
    const int rounds = (blocks + 20 * execution.threads - 1) / (20 * execution.threads);
    const int together = (blocks + rounds * execution.threads - 1) / (rounds * execution.threads);
    const std::size_t tasks = (blocks + together - 1) / together;
    parallel_for(tasks, execution, [&](std::size_t task, int, const Checkpoint& pause) {
      const int first = static_cast<int>(task) * together, count = std::min(together, blocks - first);
      TreeScanner<V, Arms> scanner(problem, roots, channels, count);
      with_width<V>([&] { scanner.scan(first, count, forks, pause); });
    });
  };
  choose_width(problem.isa, [&](auto bytes) {
    using V = Vector<T, decltype(bytes)::value>;
    problem.arms == 2 ? run.template operator()<V, 2>() : run.template operator()<V, 0>();
  });
  return forks;
}

}  // namespace pyitr::search
