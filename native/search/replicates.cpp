#include "search/replicates.hpp"

#include <cmath>

#include "search/replicate_lanes.hpp"
#include "search/root_walk.hpp"

namespace pyitr::search {
namespace {

// Up to here 16-bit rounding adds under 0.1% to the variance of a box's sum.
constexpr std::size_t kMostPatientsIn16Bits = 4096;

// Patients in a box: all, those who had `arm`, and those who had `other`.
using Counts = Vector<std::int32_t, 16>;

template <class V>
struct Batch {
  const Problem& problem;
  ReplicateLanes<V> lanes;
  std::size_t groups = lanes.groups();
  // Boxes of two conditions come from a plane on both if that is small, or else from a root.
  bool flat = problem.depth == 3 ||
              (problem.depth == 2 &&
               largest_plane(problem.grid, 2) <= std::min(kSmallPlane, problem.grid.n));
  std::size_t capacity = largest_plane(problem.grid, flat ? 2 : 1);
  SlotMembers members;
  BoxLimits arm_inside, other_inside;
  Buffer<Counts> counts;

  Batch(const Problem& given, const float* differences, std::size_t replicates, int arm, int other,
        const Execution& execution)
      : problem(given),
        lanes(
            replicates, 1, given.grid.n, std::numeric_limits<Lane<V>>::max(),
            [&](std::size_t replicate, int) { return differences + replicate * given.grid.n; },
            execution),
        members(given.grid, given.depth > 1 + flat ? given.grid.size() : 0),
        arm_inside(given, arm, other),
        other_inside(given, other, arm),
        counts(given.grid.n) {
    for (std::size_t i = 0; i < given.grid.n; ++i) {
      const int had = given.counts_arms() ? given.limits.received[i] : kNone;
      counts[i] = Counts{1, had == arm, had == other, 0};
    }
  }
};

// One thread's extremes for every replicate.
template <class V>
class BatchScanner {
  using T = Lane<V>;

 public:
  explicit BatchScanner(const Batch<V>& batch)
      : batch_(batch),
        grid_(batch.problem.grid),
        capacity_(batch.capacity),
        counter_(capacity_),
        cells_(grid_.n),
        allowed_(4 * capacity_),
        best_(batch.groups * 3),
        boxes_(batch.groups * kLanes<V> * 6) {
    std::fill_n(best_.data(), batch.groups * 3, Extremes<V>{});
  }

  T sum(std::size_t replicate, int size, bool high) const {
    const Extremes<V>& best = best_[replicate / kLanes<V> * 3 + size - 1];
    // Not (high ? a : b)[lane], which GCC 12 miscompiles under UBSan.
    const std::size_t lane = replicate % kLanes<V>;
    return high ? best.high[lane] : best.low[lane];
  }
  Box& box(std::size_t replicate, int size, bool high) {
    return boxes_[(replicate * 3 + size - 1) * 2 + high];
  }

  void scan(Pair pair, std::size_t first_group, std::size_t groups, const Checkpoint& checkpoint) {
    const Plane plane(grid_, pair);
    while (walks_.size() < groups) walks_.emplace_back(capacity_);
    locate_cells(grid_, pair, cells_.data());
    // The limits are costly to apply, and most planes have no new best even without them.
    const auto look = [&](std::size_t at, int size, const Extremes<V>& unlimited) {
      if (unlimited.pass(best_[(first_group + at) * 3 + size - 1])) promising_.push_back(at);
    };
    const auto look_closer = [&](Condition root) {
      if (promising_.empty() || !mark_allowed(plane)) return;
      for (const std::size_t at : promising_) record(plane, root, first_group + at, walks_[at]);
    };
    const int size = 1 + (pair.second != kNone);
    const bool has_roots =
        size == 2 ? batch_.problem.depth == 3 : batch_.problem.depth == 2 && !batch_.flat;

    promising_.clear();
    for (std::size_t at = 0; at < groups; ++at) {
      walks_[at].start(plane, batch_.lanes.weights(first_group + at), cells_.data(), grid_.n);
      look(at, size, plane.extremes(walks_[at].table()));
    }
    if (has_roots || !promising_.empty()) {
      counter_.start(plane, batch_.counts.data(), cells_.data(), grid_.n);
    }
    look_closer({});

    std::size_t work = 0;
    for (int covariate = 0; has_roots && covariate < pair.first; ++covariate) {
      const Axis axis = grid_.axes[covariate];
      int counted = 0;  // the splits that the counter has passed
      for (int split = 0; split < axis.splits; ++split) {
        const Condition first{covariate, 2 * split}, second{covariate, 2 * split + 1};
        promising_.clear();
        for (std::size_t at = 0; at < groups; ++at) {
          walks_[at].move_to(plane, batch_.members, axis, first);
          look(at, size + 1, plane.extremes(walks_[at].table(), walks_[at].valued(axis)));
        }
        if (!promising_.empty()) {
          for (; counted <= split; ++counted) {
            counter_.move_to(plane, batch_.members, axis, {covariate, 2 * counted});
          }
          look_closer(first);
          counter_.move_to(plane, batch_.members, axis, second);
          for (const std::size_t at : promising_)
            walks_[at].move_to(plane, batch_.members, axis, second);
          look_closer(second);
        }
        if ((work += groups * (grid_.n / 4 + 16 * plane.cells)) > 1'000'000) {
          checkpoint();
          work = 0;
        }
      }
    }
  }

 private:
  // Bounds that hide a box's sum from the extremes where that box is not allowed.
  struct Caps {
    T for_high, for_low;
  };

  bool mark_allowed(const Plane& plane) {
    using Range = std::numeric_limits<T>;
    const BoxLimits arm_inside = batch_.arm_inside, other_inside = batch_.other_inside;
    Caps* caps = allowed_.data();
    std::int32_t none = -1;
    plane.each_box(counter_.table(), [&](Counts count) {
      const auto high = arm_inside.room(count[0], count[1], count[2]);
      const auto low = other_inside.room(count[0], count[2], count[1]);
      *caps++ = {static_cast<T>((high >> 31) ^ Range::max()),
                 static_cast<T>((low >> 31) ^ Range::min())};
      none &= high & low;
    });
    return none >= 0;
  }

  void record(const Plane& plane, Condition root, std::size_t group, const RootWalk<V>& walk) {
    const Pair pair = plane.pair;
    const int size = 1 + (root.covariate != kNone) + (pair.second != kNone);
    Extremes<V>& best = best_[group * 3 + size - 1];

    Extremes<V> found;
    const Caps* caps = allowed_.data();
    plane.each_box(walk.table(), [&](V sum) {
      found.high = lane_max(found.high, lane_min(sum, broadcast<V>(caps->for_high)));
      found.low = lane_min(found.low, lane_max(sum, broadcast<V>(caps->for_low)));
      ++caps;
    });
    const V higher = found.high > best.high, lower = found.low < best.low;
    if (!any(higher | lower)) return;
    best.include(found);

    // A new best is rare, so its box is found by a second look. The first of equal boxes wins.
    for (int lane = 0; lane < kLanes<V>; ++lane) {
      for (const bool high : {false, true}) {
        if ((high ? higher[lane] : lower[lane]) == 0) continue;
        const auto [row, column] = plane.place(
            find(plane, walk.table(), lane, high, high ? found.high[lane] : found.low[lane]));
        box(group * kLanes<V> + lane, size, high) = make_box(root, pair, row, column);
      }
    }
  }

  int find(const Plane& plane, const V* table, int lane, bool high, T wanted) const {
    struct OneLane {
      const V* table;
      int lane;
      T operator[](std::size_t cell) const { return table[cell][lane]; }
    };
    int at = 0, first = -1;
    plane.each_box(OneLane{table, lane}, [&](int sum) {
      if (sum == wanted && first < 0 &&
          (high ? allowed_[at].for_high > 0 : allowed_[at].for_low < 0)) {
        first = at;
      }
      ++at;
    });
    return first;
  }

  const Batch<V>& batch_;
  const Grid& grid_;
  std::size_t capacity_;
  RootWalk<Counts> counter_;
  std::vector<RootWalk<V>> walks_;
  Buffer<std::uint32_t> cells_;
  std::vector<Caps> allowed_;
  std::vector<std::size_t> promising_;  // the walks whose plane may have a new best
  Buffer<Extremes<V>> best_;
  std::vector<Box> boxes_;
};

// Each covariate alone, and if the planes are `flat` each two.
std::vector<Pair> pairs_for(const Grid& grid, int depth, bool flat) {
  std::vector<Pair> pairs = covariate_pairs(grid, std::min(depth, 1));
  for (int second = 1; flat && second < grid.size(); ++second) {
    for (int first = second - 1; first >= 0; --first) pairs.push_back({first, second});
  }
  return pairs;
}

template <class V>
BoxExtremes search_batch(const Problem& problem, const float* differences, std::size_t replicates,
                         int arm, int other, const Execution& execution) {
  using Range = std::numeric_limits<Lane<V>>;
  const Batch<V> batch(problem, differences, replicates, arm, other, execution);

  // Tasks go group by group, so that a group's weights stay in the cache.
  const std::vector<Pair> pairs = pairs_for(problem.grid, problem.depth, batch.flat);
  const std::size_t together = batch.capacity <= kSmallPlane ? kSharingGroups : 1;
  const std::size_t tasks = pairs.size() * ((batch.groups + together - 1) / together);
  std::vector<std::unique_ptr<BatchScanner<V>>> scanners(execution.threads);
  parallel_for(tasks, execution, [&](std::size_t task, int worker, const Checkpoint& pause) {
    auto& scanner = scanners[worker];
    if (!scanner) scanner = std::make_unique<BatchScanner<V>>(batch);
    const std::size_t first = task / pairs.size() * together;
    const std::size_t groups = std::min(together, batch.groups - first);
    scanner->scan(pairs[task % pairs.size()], first, groups, pause);
  });

  // Ties between threads go to the box that one thread alone would have met first.
  auto order = [&](const Box& box) {
    const int size = box_size(box);
    return std::pair(box[size - 1].covariate,
                     size > 1 && batch.flat ? -box[size - 2].covariate : 0);
  };
  BoxExtremes result;
  for (std::size_t replicate = 0; replicate < replicates; ++replicate) {
    for (int size = 1; size <= problem.depth; ++size) {
      for (const bool high : {false, true}) {
        const std::int64_t sign = high ? 1 : -1, none = high ? Range::min() : Range::max();
        std::int64_t best = none;
        Box best_box;
        for (const auto& scanner : scanners) {
          const std::int64_t sum = scanner ? scanner->sum(replicate, size, high) : none;
          if (sum == none || sign * sum < sign * best) continue;
          const Box& box = scanner->box(replicate, size, high);
          if (sum != best || order(box) < order(best_box)) best_box = box;
          best = sum;
        }
        result.sums.push_back(best == none
                                  ? static_cast<double>(-sign) * HUGE_VAL
                                  : static_cast<double>(best) * batch.lanes.unit(replicate));
        result.boxes.push_back(best_box);
      }
    }
  }
  return result;
}

}  // namespace

double resolution(std::size_t n) {
  return 1 / steps_within(n <= kMostPatientsIn16Bits ? INT16_MAX : INT32_MAX, n);
}

BoxExtremes box_extremes(const Problem& problem, const float* differences, std::size_t replicates,
                         int arm, int other, const Execution& execution) {
  const auto search = problem.grid.n <= kMostPatientsIn16Bits ? search_batch<Vector<std::int16_t>>
                                                              : search_batch<Vector<std::int32_t>>;
  return search(problem, differences, replicates, arm, other, execution);
}

}  // namespace pyitr::search
