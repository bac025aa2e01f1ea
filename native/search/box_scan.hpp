// Visits every allowed box rule whose value reaches the visitor's floor.
//
// A visitor has floor() and accept(rule, value). If its `admitted` is not null, every allowed rule
// is counted there, whatever its value.
#pragma once

#include <memory>
#include <vector>

#include "common/parallel.hpp"
#include "search/roots.hpp"

namespace pyitr::search {

constexpr std::int64_t kNoFloor = -(std::int64_t{1} << (kExactBits + 2));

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
  BoxScanner(const Problem& problem, const Roots& roots, const Channels<T>& channels,
             const std::vector<Contrast>& contrasts, Visitor& visitor)
      : problem_(problem),
        roots_(roots),
        channels_(channels),
        contrasts_(contrasts),
        visitor_(visitor),
        tables_(problem.grid, roots, channels, problem.depth == 3 ? 2 : 1),
        difference_(problem.arms > 2 ? largest_plane(problem.grid, problem.depth == 3 ? 2 : 1)
                                     : 0) {}

  void scan(Pair pair, const Checkpoint& checkpoint) {
    const Plane plane(problem_.grid, pair);
    const int lanes = roots_.lanes_before(pair.first);
    pair_ = pair;
    tables_.start(pair, plane);
    std::size_t work = 0;
    for (first_lane_ = 0; first_lane_ < lanes; first_lane_ += kLanes<V>) {
      if (first_lane_ > 0) tables_.fill(plane, first_lane_ / kLanes<V>);
      V first_sides{}, second_sides{};
      for (int lane = first_lane_; lane < std::min(lanes, first_lane_ + kLanes<V>); ++lane) {
        // Without a root, a box on two covariates would repeat one that has the first as its root.
        first_sides[lane - first_lane_] = -(lane > 0 || pair.second == kNone);
        second_sides[lane - first_lane_] =
            -(lane > 0 && !problem_.grid.axes[roots_.condition(lane).covariate].gaps);
      }
      for (side_ = 0; side_ < 2; ++side_) {
        if (side_ == 1) tables_.complement(plane);
        for (const Contrast& contrast : contrasts_) {
          scan_table(plane, contrast, side_ == 0 ? first_sides : second_sides);
        }
      }
      if ((work += problem_.grid.n + 8 * plane.cells * contrasts_.size()) > 1'000'000) {
        checkpoint();
        work = 0;
      }
    }
  }

 private:
  // A sum must be above `high` or below `low` to matter.
  Extremes<V> bars(const Contrast& contrast, V active) const {
    auto bar = [&](bool possible, std::int64_t value, V never) {
      using Range = std::numeric_limits<T>;
      const auto held = static_cast<T>(std::clamp<std::int64_t>(value, Range::min(), Range::max()));
      return possible ? (broadcast<V>(held) & active) | (never & ~active) : never;
    };
    const std::int64_t under = visitor_.floor() - 1;
    return {bar(contrast.other_inside.possible(), contrast.arm_total - under, lowest<V>()),
            bar(contrast.arm_inside.possible(), under - contrast.other_total, highest<V>())};
  }

  void scan_table(const Plane& plane, const Contrast& contrast, V active) {
    const V* table = tables_.table(contrast.arm - 1);
    if (contrast.other > 0) {
      const V* other = tables_.table(contrast.other - 1);
      for (std::size_t cell = 0; cell < plane.cells; ++cell) {
        difference_[cell] = table[cell] - other[cell];
      }
      table = difference_.data();
    }
    Extremes<V> bar = bars(contrast, active);
    auto matters = [&](const Extremes<V>& sums) {
      return visitor_.admitted || any(exceeds(sums.high, bar.high) | exceeds(bar.low, sums.low));
    };
    if (!matters(plane.extremes(table))) return;
    for (int split = 0; split < plane.down.splits; ++split) {
      if (!matters(plane.extremes(table, split))) continue;
      scan_row(plane, table, 2 * split, contrast, active, bar);
      scan_row(plane, table, 2 * split + 1, contrast, active, bar);
      bar = bars(contrast, active);
    }
  }

  void scan_row(const Plane& plane, const V* table, int row, const Contrast& contrast, V active,
                const Extremes<V>& bar) {
    V admitted{};
    for (int column = 0; column < plane.columns(); ++column) {
      const V sum = plane.box(table, row, column);
      V high = exceeds(sum, bar.high), low = exceeds(bar.low, sum);
      if (channels_.size_channel != kNone) {
        auto count = [&](int channel) { return plane.box(tables_.table(channel), row, column); };
        auto had = [&](int arm) {
          const int first = channels_.first_had_channel;
          return first == kNone ? V{} : count(first + arm);
        };
        const V size = count(channels_.size_channel);
        const V had_arm = had(contrast.arm), had_other = had(contrast.other);
        const V high_allowed = ~negative(contrast.arm_inside.room(size, had_arm, had_other));
        const V low_allowed = ~negative(contrast.other_inside.room(size, had_other, had_arm));
        high &= high_allowed;
        low &= low_allowed;
        admitted -= (high_allowed + low_allowed) & active;
      }
      if (any(high | low)) {
        T lanes[3][kLanes<V>];
        std::memcpy(lanes[0], &sum, sizeof(V));
        std::memcpy(lanes[1], &high, sizeof(V));
        std::memcpy(lanes[2], &low, sizeof(V));
        report(contrast, row, column, lanes[0], lanes[1], lanes[2]);
      }
    }
    for (int lane = 0; visitor_.admitted && lane < kLanes<V>; ++lane) {
      *visitor_.admitted += admitted[lane];
    }
  }

  [[gnu::noinline]] void report(const Contrast& contrast, int row, int column, const T* sums,
                                const T* high, const T* low) {
    for (int lane = 0; lane < kLanes<V>; ++lane) {
      if (!high[lane] && !low[lane]) continue;
      Condition root = roots_.condition(first_lane_ + lane);
      root.index += side_;
      const Box box = make_box({root, {pair_.first, row}, {pair_.second, column}});
      if (high[lane]) {
        visitor_.accept({box, contrast.arm, contrast.other}, contrast.other_total + sums[lane]);
      }
      if (low[lane]) {
        visitor_.accept({box, contrast.other, contrast.arm}, contrast.arm_total - sums[lane]);
      }
    }
  }

  const Problem& problem_;
  const Roots& roots_;
  const Channels<T>& channels_;
  const std::vector<Contrast>& contrasts_;
  Visitor& visitor_;
  RootTables<V> tables_;
  Buffer<V> difference_;
  Pair pair_{};
  int first_lane_ = 0;
  int side_ = 0;
};

// `visitors` has one for each thread. Without `counts` no limit on size is applied, and they also
// meet boxes that hold no one or everyone.
template <class T, class Visitor>
void scan_boxes(const Problem& problem, const Gains<T>& gains, const std::vector<Pair>& pairs,
                bool counts, std::vector<Visitor>& visitors, const Execution& execution) {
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
  const Channels<T> channels(problem, gains, counts);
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
