// The value of the best tree under every first split.
#pragma once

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
  std::int64_t value = 0;
  Condition split;  // no covariate if the branch is a leaf
};

// The branches where the root's condition holds and where it fails.
using Fork = std::array<Branch, 2>;

// The conditions that split an axis in different ways: both sides only if it has gaps.
inline int test_count(Axis axis) { return axis.gaps ? axis.conditions() : axis.splits; }
inline int test_condition(Axis axis, int test) { return axis.gaps ? test : 2 * test; }

// `Arms` is 2, or 0 for any number. `Tables` gives the sums under each of several roots in turn:
// start(pair, plane), then load(plane, root), table(channel) and complement(plane).
template <class V, int Arms, class Tables>
class TreeScanner {
  using T = Lane<V>;

 public:
  TreeScanner(const Problem& problem, const Channels<T>& channels, Tables& tables, int roots)
      : problem_(problem),
        grid_(problem.grid),
        channels_(channels),
        min_size_(static_cast<T>(problem.limits.min_size)),
        min_per_arm_(static_cast<T>(problem.limits.min_per_arm)),
        tables_(tables),
        roots_(roots) {
    for (const Axis& axis : grid_.axes) starts_.push_back(starts_.back() + 2 * test_count(axis));
    stride_ = kRegions + (problem.depth == 3 ? starts_.back() : 0);
    best_ = Buffer<V>(2 * roots * stride_);
  }

  void scan(const Checkpoint& checkpoint) {
    for (std::size_t at = 0; at < 2 * roots_ * stride_; ++at) best_[at] = forbidden();
    std::size_t work = 0;
    auto each_side = [&](Pair pair, auto&& visit) {
      const Plane plane(grid_, pair);
      tables_.start(pair, plane);
      for (int root = 0; root < roots_; ++root) {
        tables_.load(plane, root);
        for (int side = 0; side < 2; ++side) {
          if (side == 1) tables_.complement(plane);
          visit(plane, best_.data() + (2 * root + side) * stride_);
        }
        if ((work += grid_.n + 16 * plane.cells) > 1'000'000) {
          checkpoint();
          work = 0;
        }
      }
    };
    each_side({kNone, kNone}, [&](const Plane&, V* best) {
      best[kValue] = leaf([](const V* table) { return table[0]; });
    });
    for (int first = 0; problem_.depth > 1 && first < grid_.size(); ++first) {
      each_side({first, kNone},
                [&](const Plane& plane, V* best) { split_once(plane, first, best); });
      for (int second = first; problem_.depth == 3 && second < grid_.size(); ++second) {
        each_side({first, second}, [&](const Plane& plane, V* best) {
          split_twice(plane, best + kRegions + starts_[first], best + kRegions + starts_[second]);
        });
      }
    }
    for (int side = 0; problem_.depth == 3 && side < 2 * roots_; ++side) {
      V* best = best_.data() + side * stride_;
      for (int region = 0; region < starts_.back(); region += 2) {
        consider(best, best[kRegions + region] + best[kRegions + region + 1], region);
      }
    }
  }

  Fork fork(int root, int lane) const {
    Fork fork;
    for (int side = 0; side < 2; ++side) {
      const V* best = best_.data() + (2 * root + side) * stride_;
      fork[side].value = best[kValue][lane];
      const auto region = best[kSplit][lane];
      if (region < 0) continue;
      const auto covariate =
          std::upper_bound(starts_.begin(), starts_.end(), region) - starts_.begin() - 1;
      const auto test = static_cast<int>(region - starts_[covariate]) / 2;
      fork[side].split = {static_cast<int>(covariate), test_condition(grid_.axes[covariate], test)};
    }
    return fork;
  }

 private:
  // What is kept for each side of a root: its best value; the first region of the split that gives
  // it, or a negative number; and at depth 3 each region's best value with one more split.
  enum Place { kValue, kSplit, kRegions };

  static void consider(V* best, V both_sides, int region) {
    const V value = both_sides - 1;
    best[kSplit] = value > best[kValue] ? broadcast<V>(static_cast<T>(region)) : best[kSplit];
    best[kValue] = lane_max(best[kValue], value);
  }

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
        consider(best, yes + no, starts_[covariate] + 2 * test);
      } else {
        V* regions = best + kRegions + starts_[covariate] + 2 * test;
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

  const Problem& problem_;
  const Grid& grid_;
  const Channels<T>& channels_;
  T min_size_, min_per_arm_;
  Tables& tables_;
  int roots_;
  std::vector<int> starts_{0};
  std::size_t stride_;
  Buffer<V> best_;
};

}  // namespace pyitr::search
