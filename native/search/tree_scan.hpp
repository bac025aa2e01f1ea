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
        tables_(tables),
        roots_(roots) {
    for (const Axis& axis : grid_.axes) starts_.push_back(starts_.back() + 2 * axis.tests());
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
      best[kValue] = leaves()([](const V* table) { return std::array<V, 1>{table[0]}; })[0];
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
      fork[side].split = {static_cast<int>(covariate), grid_.axes[covariate].condition_of(test)};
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

  // The value of the best allowed arm in each of some regions. `read` gives their sums in a table.
  // A copy on the stack, as stores to vectors would otherwise force every field to be read again.
  struct Leaves {
    std::array<const V*, 2 * (Arms > 0 ? Arms : kMostArms)> tables;
    int arms;
    bool counts_size, counts_arms;
    V min_size, min_per_arm;

    template <class Read>
    auto operator()(Read&& read) const {
      const int count = Arms > 0 ? Arms : arms;
      using Sums = decltype(read(tables[0]));
      auto require = [](Sums& values, const Sums& patients, V least) {
        for (std::size_t at = 0; at < values.size(); ++at) {
          values[at] = patients[at] < least ? forbidden() : values[at];
        }
      };
      Sums best{};
      if (counts_arms) require(best, read(tables[count]), min_per_arm);
      for (int arm = 1; arm < count; ++arm) {
        Sums gains = read(tables[arm - 1]);
        if (counts_arms) require(gains, read(tables[count + arm]), min_per_arm);
        for (std::size_t at = 0; at < best.size(); ++at) best[at] = lane_max(best[at], gains[at]);
      }
      if (counts_size) require(best, read(tables[count - 1]), min_size);
      return best;
    }
  };

  Leaves leaves() const {
    Leaves leaves{{},
                  problem_.arms,
                  channels_.size_channel != kNone,
                  channels_.first_had_channel != kNone,
                  broadcast<V>(static_cast<T>(problem_.limits.min_size)),
                  broadcast<V>(static_cast<T>(problem_.limits.min_per_arm))};
    for (int channel = 0; channel < channels_.size(); ++channel)
      leaves.tables[channel] = tables_.table(channel);
    return leaves;
  }

  // At depth 2 this gives the branch's value. At depth 3 it gives each region's value as a leaf.
  void split_once(const Plane& plane, int covariate, V* best) const {
    const Leaves best_arm = leaves();
    for (int test = 0; test < plane.down.tests(); ++test) {
      const auto [yes, no] = best_arm([&](const V* table) {
        const V met = plane.at(table, plane.down.condition_of(test), 0);
        return std::array<V, 2>{met, table[plane.cells - 1] - met};
      });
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
    const Leaves best_arm = leaves();
    const int last = plane.stride - 1, across_tests = plane.across.tests();
    for (int a = 0; a < plane.down.tests(); ++a) {
      const int row = Gaps ? plane.down.condition_of(a) : 2 * a;
      V best_yes = forbidden(), best_no = forbidden();
      for (int b = 0; b < across_tests; ++b) {
        const int column = Gaps ? plane.across.condition_of(b) : 2 * b;
        const auto [yes_yes, yes_no, no_yes, no_no] = best_arm([&](const V* table) {
          const V* everyone = table + plane.cells - plane.stride;
          const V first = everyone[column / 2];
          const V in_column = column % 2 == 0 ? first : everyone[plane.across.splits] - first;
          const V both = plane.box(table, row, column), in_row = plane.at(table, row, last);
          const V only_column = in_column - both;
          return std::array<V, 4>{both, in_row - both, only_column,
                                  everyone[last] - in_row - only_column};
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
  Tables& tables_;
  int roots_;
  std::vector<int> starts_{0};
  std::size_t stride_;
  Buffer<V> best_;
};

}  // namespace pyitr::search
