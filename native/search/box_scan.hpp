// Visits every allowed box rule whose value is from the visitor's floor to its ceiling.
//
// A visitor has floor(), ceiling() and accept(rule, value). If its `admitted` is not null, every
// allowed rule is counted there, whatever its value.
#pragma once

#include <bit>
#include <memory>
#include <vector>

#include "common/parallel.hpp"
#include "search/root_tables.hpp"

namespace pyitr::search {

constexpr std::int64_t kNoCeiling = std::int64_t{1} << (kExactBits + 2), kNoFloor = -kNoCeiling;

// Boxes that give `arm` inside and `other` outside gain where the difference of their scores is
// high, and the reverse where it is low. So one table serves both.
struct Contrast {
  int arm, other;
  std::int64_t arm_total, other_total;
  BoxLimits arm_inside, other_inside;
};

template <class V, class Visitor>
class BoxScanner {
  using T = Lane<V>;

 public:
  BoxScanner(const Problem& problem, const Roots& roots, const std::vector<Channel<T>>& channels,
             const std::vector<Contrast>& contrasts, Visitor& visitor)
      : problem_(problem),
        roots_(roots),
        contrasts_(contrasts),
        visitor_(visitor),
        tables_(problem.grid, roots, channels, problem.depth == 3 ? 2 : 1),
        difference_(problem.arms > 2 ? largest_plane(problem.grid, problem.depth == 3 ? 2 : 1) : 0),
        sides_((roots.size() + kLanes<V> - 1) / kLanes<V>) {
    for (int lane = 0; lane < roots.size(); ++lane) {
      if (Roots::test(lane) == kNone) continue;
      // With gaps, the second side has a lane of its own.
      const bool gaps = problem.grid.axes[roots.condition(lane).covariate].gaps;
      sides_[lane / kLanes<V>][lane % kLanes<V>] = gaps ? 1 : 2;
    }
    for (int lane = 0; lane < kLanes<V>; ++lane) lane_numbers_[lane] = static_cast<T>(lane);
  }

  void scan(Pair pair, const Checkpoint& checkpoint) {
    const Plane plane(problem_.grid, pair);
    const int lanes = roots_.lanes_before(pair.first);
    pair_ = pair;
    tables_.start(plane, lanes);
    std::size_t work = 0;
    for (first_lane_ = 0; first_lane_ < lanes; first_lane_ += kLanes<V>) {
      tables_.move_to(first_lane_ / kLanes<V>);
      const V in_use = lane_numbers_ < static_cast<T>(std::min(kLanes<V>, lanes - first_lane_))
                           ? sides_[first_lane_ / kLanes<V>]
                           : V{};
      V active[2]{in_use > 0, in_use > 1};
      // Without a root, a box on two covariates would repeat one that has the first as its root.
      if (first_lane_ == 0 && pair.second == kNone) active[0][0] = -1;
      for (const Contrast& contrast : contrasts_) {
        if (contrast.other == 0 && !visitor_.admitted) {
          // Most planes have no box that matters, which one look at both sides shows.
          const V* meets = tables_.table(contrast.arm - 1, 0);
          const Extremes<V> sums = plane.extremes(meets, tables_.everyone(contrast.arm - 1));
          if (!sums.pass(bars(contrast, active[0], visitor_.floor()))) continue;
        }
        for (side_ = 0; side_ < 2; ++side_) scan_table(plane, contrast, active[side_]);
      }
      if ((work += problem_.grid.n + 8 * plane.cells * contrasts_.size()) > 1'000'000) {
        checkpoint();
        work = 0;
      }
    }
  }

 private:
  // A rule is worth `floor` or more if its sum is above `high` or below `low`.
  Extremes<V> bars(const Contrast& contrast, V active, std::int64_t floor) const {
    auto bar = [&](bool possible, std::int64_t value, V never) {
      using Range = std::numeric_limits<T>;
      const auto held = static_cast<T>(std::clamp<std::int64_t>(value, Range::min(), Range::max()));
      return possible ? (active ? broadcast<V>(held) : never) : never;
    };
    const std::int64_t under = floor - 1;
    return {bar(contrast.other_inside.possible(), contrast.arm_total - under, lowest<V>()),
            bar(contrast.arm_inside.possible(), under - contrast.other_total, highest<V>())};
  }

  void scan_table(const Plane& plane, const Contrast& contrast, V active) {
    const V* table = tables_.table(contrast.arm - 1, side_);
    if (contrast.other > 0) {
      const V* other = tables_.table(contrast.other - 1, side_);
      for (std::size_t cell = 0; cell < plane.cells; ++cell) {
        difference_[cell] = table[cell] - other[cell];
      }
      table = difference_.data();
    }
    const Extremes<V> too_far = bars(contrast, active, visitor_.ceiling() + 1);
    Extremes<V> bar = bars(contrast, active, visitor_.floor());
    for (int split = 0; split < plane.down.splits; ++split) {
      if (!visitor_.admitted && !plane.row_extremes(split, table).pass(bar)) continue;
      scan_row(plane, table, 2 * split, contrast, active, bar, too_far);
      scan_row(plane, table, 2 * split + 1, contrast, active, bar, too_far);
      bar = bars(contrast, active, visitor_.floor());
    }
  }

  void scan_row(const Plane plane, const V* table, int row, const Contrast& contrast, V active,
                const Extremes<V>& bar, const Extremes<V>& too_far) {
    const auto counts = [&](int channel) {
      return tables_.table(problem_.arms - 1 + channel, side_);
    };
    const bool by_arm = problem_.counts_arms();
    const V *sizes = nullptr, *with_arm = nullptr, *with_other = nullptr;
    const BoxLimits arm_inside = contrast.arm_inside, other_inside = contrast.other_inside;
    const auto everyone = static_cast<T>(contrast.arm_total - contrast.other_total);
    V admitted{};
    for (int column = 0; column < plane.columns(); ++column) {
      const V sum = plane.box(table, row, column);
      V high = (sum > bar.high) & ~(sum > too_far.high),
        low = (sum < bar.low) & ~(sum < too_far.low);
      if (!visitor_.admitted && !any(high | low)) continue;
      // Without limits, only a box of no one or of everyone is not allowed.
      if (always_counts_ || any((high | low) & ((sum == 0) | (sum == everyone)))) {
        if (!sizes) {
          sizes = counts(0);
          if (by_arm) with_arm = counts(1 + contrast.arm), with_other = counts(1 + contrast.other);
        }
        const V size = plane.box(sizes, row, column);
        const V had_arm = by_arm ? plane.box(with_arm, row, column) : V{};
        const V had_other = by_arm ? plane.box(with_other, row, column) : V{};
        const V high_allowed = arm_inside.room(size, had_arm, had_other) >= 0;
        const V low_allowed = other_inside.room(size, had_other, had_arm) >= 0;
        high &= high_allowed;
        low &= low_allowed;
        admitted -= (high_allowed + low_allowed) & active;
      }
      for (auto lanes = set_lanes(high); lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        visitor_.accept({box(lane, row, column), contrast.arm, contrast.other},
                        contrast.other_total + sum[lane]);
      }
      for (auto lanes = set_lanes(low); lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        visitor_.accept({box(lane, row, column), contrast.other, contrast.arm},
                        contrast.arm_total - sum[lane]);
      }
    }
    for (int lane = 0; visitor_.admitted && lane < kLanes<V>; ++lane) {
      *visitor_.admitted += admitted[lane];
    }
  }

  Box box(int lane, int row, int column) const {
    Condition root = roots_.condition(first_lane_ + lane);
    root.index += side_;
    return make_box(root, pair_, row, column);
  }

  const Problem& problem_;
  const Roots& roots_;
  const std::vector<Contrast>& contrasts_;
  Visitor& visitor_;
  const bool always_counts_ = problem_.limited() || visitor_.admitted;
  RootTables<V> tables_;
  Buffer<V> difference_;
  Buffer<V> sides_;  // by block: how many sides of each lane's root are conditions
  V lane_numbers_{};
  Pair pair_{};
  int first_lane_ = 0;
  int side_ = 0;
};

// `visitors` has one for each thread.
template <class T, class Visitor>
void scan_boxes(const Problem& problem, const Gains<T>& gains, const std::vector<Pair>& pairs,
                std::vector<Visitor>& visitors, const Execution& execution) {
  std::vector<std::int64_t> totals;
  std::vector<Contrast> contrasts;
  for (int arm = 0; arm < problem.arms; ++arm) {
    totals.push_back(gains.total(arm));
    for (int other = 0; other < arm; ++other) {
      const BoxLimits high(problem, arm, other), low(problem, other, arm);
      if (high.possible() || low.possible()) {
        contrasts.push_back({arm, other, totals[arm], totals[other], high, low});
      }
    }
  }
  const Roots roots(problem.grid, problem.depth > 1 ? std::max(0, problem.grid.size() - 1) : 0);
  const auto channels = make_channels(problem, gains, true);
  using V = Vector<T>;
  std::vector<std::unique_ptr<BoxScanner<V, Visitor>>> scanners(visitors.size());
  parallel_for(pairs.size(), execution, [&](std::size_t task, int worker, const Checkpoint& pause) {
    auto& scanner = scanners[worker];
    if (!scanner) {
      scanner = std::make_unique<BoxScanner<V, Visitor>>(problem, roots, channels, contrasts,
                                                         visitors[worker]);
    }
    scanner->scan(pairs[task], pause);
  });
}

}  // namespace pyitr::search
