// The values of the four regions that a root and a second split make, for every second split.
//
// A region's value is that of its best arm, or at depth 3 that of its best split if that is more.
#pragma once

#include <array>
#include <vector>

#include "common/parallel.hpp"
#include "search/plane.hpp"
#include "search/problem.hpp"

namespace pyitr::search {

// Each split costs 1. Exact gains are multiples of this, so that equal values favour fewer splits.
constexpr int kSplitRoom = 8;

// The value of a leaf that breaks a limit. The sum of two does not overflow.
template <class T>
constexpr T kForbidden = std::numeric_limits<T>::min() / 2 + kSplitRoom;

// Under limits no sum of gains may pass this, so that a tree with a forbidden leaf stays below it
// and an allowed one above its negative.
template <class T>
constexpr T kMostUnderLimits = -kForbidden<T> / 2 - kSplitRoom;

// By the side of the root, then by the side of the second split. Side 0 meets the condition.
template <class V>
using Regions = std::array<std::array<V, 2>, 2>;

// Sums come from `tables`: start(plane), then for each root move_to(root) and table(channel, side).
// The channels are each group's gains, then any counts, which the groups share.
template <class V>
class TreeScanner {
  using T = Lane<V>;
  using Quadrants = std::array<V, 4>;

 public:
  // Only second splits on covariates from `first_covariate` on are visited. A root and a second
  // split make the same regions in either order, so the caller can get the others by symmetry.
  TreeScanner(const Problem& problem, const Tests& tests, int roots, int groups,
              int first_covariate)
      : problem_(problem),
        grid_(problem.grid),
        tests_(tests),
        roots_(roots),
        groups_(groups),
        first_covariate_(first_covariate),
        gains_(groups * (problem.arms - 1)),
        channels_(gains_ + (problem.limited() ? 1 + problem.arms * problem.counts_arms() : 0)),
        tables_(2 * channels_),
        stride_(problem.depth == 3 ? 2 * (tests.size() - tests.before(first_covariate)) : 0),
        regions_(2 * stride_ * roots * groups),
        caps_(problem.arms * (problem.depth == 3 ? 2 * largest_plane(grid_, 1) : 1)) {}

  // Calls keep_leaf(root, group, side, value), and keep_regions(root, group, test, regions).
  template <class Tables, class KeepLeaf, class KeepRegions>
  void scan(Tables& tables, const Checkpoint& checkpoint, KeepLeaf&& keep_leaf,
            KeepRegions&& keep_regions) {
    std::size_t work = 0;
    const auto each_root = [&](Pair pair, auto&& visit) {
      const Plane plane(grid_, pair);
      tables.start(plane);
      for (int root = 0; root < roots_; ++root) {
        tables.move_to(root);
        for (int at = 0; at < 2 * channels_; ++at)
          tables_[at] = tables.table(at % channels_, at / channels_);
        visit(plane, root);
        if ((work += channels_ * (grid_.n + 16 * plane.cells)) > 4'000'000) {
          checkpoint();
          work = 0;
        }
      }
    };
    // A root's two sides are leaves, as are a split's two sides under them at depth 2.
    const auto split_once = [&](const Plane plane, int root, auto&& keep) {
      const int arms = problem_.arms;
      const int tests = std::max(1, plane.down.tests());
      for (int test = 0; test < tests; ++test) {
        const auto read = [&](int channel) {
          const V *meets = tables_[channel], *fails = tables_[channels_ + channel];
          const auto part = [&](const V* table) {
            return plane.at(table, plane.down.condition_of(test), plane.stride - 1);
          };
          return Quadrants{part(meets), meets[plane.cells - 1] - part(meets), part(fails),
                           fails[plane.cells - 1] - part(fails)};
        };
        if (limited_) find_caps(read, caps_.data());
        for (int group = 0; group < groups_; ++group) {
          const auto gain = [&](int arm) { return read(group * (arms - 1) + arm - 1); };
          const Quadrants best = best_arms(gain, arms, limited_, caps_.data());
          keep(root, group, test, Regions<V>{{{best[0], best[1]}, {best[2], best[3]}}});
        }
      }
    };

    each_root({kNone, kNone}, [&](const Plane& plane, int root) {
      split_once(plane, root, [&](int, int group, int, const Regions<V>& values) {
        for (int side = 0; side < 2; ++side) keep_leaf(root, group, side, values[side][0]);
      });
    });
    for (int second = first_covariate_; problem_.depth > 1 && second < grid_.size(); ++second) {
      const int before = tests_.before(second);
      each_root({second, kNone}, [&](const Plane& plane, int root) {
        split_once(plane, root, [&](int, int group, int test, const Regions<V>& values) {
          if (problem_.depth == 2) return keep_regions(root, group, before + test, values);
          for (int side = 0; side < 2; ++side) {
            V* kept = regions(root, group, side, before + test);
            kept[0] = values[side][0] + 1, kept[1] = values[side][1] + 1;
          }
        });
      });
      for (int first = 0; problem_.depth == 3 && first <= second; ++first) {
        each_root({first, second}, [&](const Plane& plane, int root) {
          for (int side = 0; side < 2; ++side) split_twice(plane, root, side);
        });
      }
    }
    for (int root = 0; problem_.depth == 3 && root < roots_; ++root) {
      for (int group = 0; group < groups_; ++group) {
        for (int test = tests_.before(first_covariate_); test < tests_.size(); ++test) {
          const V *meets = regions(root, group, 0, test), *fails = regions(root, group, 1, test);
          keep_regions(root, group, test,
                       Regions<V>{{{meets[0] - 1, meets[1] - 1}, {fails[0] - 1, fails[1] - 1}}});
        }
      }
    }
  }

 private:
  // Two best values so far. Each is kept 1 too high, which spares the inner loop a split's cost.
  V* regions(int root, int group, int side, int test) const {
    return regions_.data() + ((root * groups_ + group) * 2 + side) * stride_ +
           2 * (test - tests_.before(first_covariate_));
  }

  // For each arm, the most that it can be worth in four leaves: kForbidden where it breaks a limit.
  template <class Read>
  void find_caps(Read&& read, Quadrants* caps) const {
    const V min_size = broadcast<V>(static_cast<T>(problem_.limits.min_size));
    const V min_per_arm = broadcast<V>(static_cast<T>(problem_.limits.min_per_arm));
    const Quadrants sizes = read(gains_);
    for (int arm = 0; arm < problem_.arms; ++arm) {
      const Quadrants had = problem_.counts_arms() ? read(gains_ + 1 + arm) : sizes;
      const V allowed = arm == 0 ? V{} : highest<V>();
      for (int at = 0; at < 4; ++at) {
        const V spare = (sizes[at] - min_size) | (had[at] - min_per_arm);
        caps[arm][at] = spare < 0 ? broadcast<V>(kForbidden<T>) : allowed;
      }
    }
  }

  // The value of the best allowed arm in each of four leaves. Arm 0 gains nothing.
  template <class Gain>
  [[gnu::always_inline]] static Quadrants best_arms(Gain&& gain, int arms, bool limited,
                                                    const Quadrants* caps) {
    Quadrants best;
    for (int at = 0; at < 4; ++at) best[at] = limited ? caps[0][at] : V{};
    for (int arm = 1; arm < arms; ++arm) {
      const Quadrants sums = gain(arm);
      for (int at = 0; at < 4; ++at) {
        best[at] = lane_max(best[at], limited ? lane_min(sums[at], caps[arm][at]) : sums[at]);
      }
    }
    return best;
  }

  void split_twice(const Plane& plane, int root, int side) {
    const bool gaps = plane.down.gaps || plane.across.gaps;
    if (problem_.arms > 2) {
      return gaps ? split_twice<0, true, true>(plane, root, side)
                  : split_twice<0, true, false>(plane, root, side);
    }
    if (limited_) {
      return gaps ? split_twice<2, true, true>(plane, root, side)
                  : split_twice<2, true, false>(plane, root, side);
    }
    return gaps ? split_twice<2, false, true>(plane, root, side)
                : split_twice<2, false, false>(plane, root, side);
  }

  // Four quadrants serve twice: split `down` then `across`, and the other way round. `Arms` is 2,
  // or 0 for any number. The plane is a copy, as stores to vectors might otherwise change it.
  template <int Arms, bool MayBeLimited, bool Gaps>
  [[gnu::flatten, gnu::noinline]] void split_twice(const Plane plane, int root, int side) {
    const int arms = Arms > 0 ? Arms : problem_.arms;
    const bool limited = MayBeLimited && (Arms > 0 || limited_);
    const int last = plane.stride - 1, across_tests = plane.across.tests();
    Quadrants* const caps = caps_.data();
    const V* const* tables = &tables_[side * channels_];
    for (int a = 0; a < plane.down.tests(); ++a) {
      const int row = Gaps ? plane.down.condition_of(a) : 2 * a;
      const auto quadrants = [&](const V* table, int b) {
        const int column = Gaps ? plane.across.condition_of(b) : 2 * b;
        const V* everyone = table + plane.cells - plane.stride;
        const V first = everyone[column / 2];
        const V in_column = column % 2 == 0 ? first : everyone[plane.across.splits] - first;
        const V both = plane.box(table, row, column), in_row = plane.at(table, row, last);
        const V only_column = in_column - both;
        return Quadrants{both, in_row - both, only_column, everyone[last] - in_row - only_column};
      };
      for (int b = 0; limited && b < across_tests; ++b) {
        find_caps([&](int channel) { return quadrants(tables[channel], b); }, caps + b * arms);
      }
      for (int group = 0; group < groups_; ++group) {
        const V* const* gains = tables + group * (arms - 1);
        const V* first_gain = gains[0];
        V* across = regions(root, group, side, tests_.before(plane.pair.second));
        V best_yes = lowest<V>(), best_no = lowest<V>();
        for (int b = 0; b < across_tests; ++b) {
          const auto [yes_yes, yes_no, no_yes, no_no] = best_arms(
              [&](int arm) { return quadrants(Arms == 2 ? first_gain : gains[arm - 1], b); }, arms,
              limited, caps + b * arms);
          best_yes = lane_max(best_yes, yes_yes + yes_no);
          best_no = lane_max(best_no, no_yes + no_no);
          across[2 * b] = lane_max(across[2 * b], yes_yes + no_yes);
          across[2 * b + 1] = lane_max(across[2 * b + 1], yes_no + no_no);
        }
        if (plane.pair.first < first_covariate_) continue;
        V* down = regions(root, group, side, tests_.before(plane.pair.first) + a);
        down[0] = lane_max(down[0], best_yes);
        down[1] = lane_max(down[1], best_no);
      }
    }
  }

  const Problem& problem_;
  const Grid& grid_;
  const Tests& tests_;
  const bool limited_ = problem_.limited();
  const int roots_, groups_, first_covariate_, gains_, channels_;
  std::vector<const V*> tables_;  // of the root in hand: by side, then by channel
  std::size_t stride_;
  Buffer<V> regions_;
  Buffer<Quadrants> caps_;  // by test across, then by arm
};

}  // namespace pyitr::search
