#include "search/forks.hpp"

#include <mutex>

#include "search/replicate_lanes.hpp"
#include "search/root_tables.hpp"
#include "search/root_walk.hpp"

namespace pyitr::search {
namespace {

// Up to this many patients times gains, 16-bit rounding adds under 0.5% to the variance of a sum.
constexpr std::size_t kMostGainsIn16Bits = 2048;

// A Branch in each lane. The order of the offers does not matter.
template <class V>
struct Branches {
  V value = broadcast<V>(kForbidden<Lane<V>>), test = highest<V>();

  void offer(V other_value, V other_test) {
    const V tied = other_value == value ? lane_min(test, other_test) : test;
    test = other_value > value ? other_test : tied;
    value = lane_max(value, other_value);
  }
  void offer(V other_value, int other_test) {
    offer(other_value, broadcast<V>(static_cast<Lane<V>>(other_test)));
  }
  Branch at(int lane) const { return {value[lane], static_cast<int>(test[lane])}; }
};

// Each root is a block of the lanes of one batch.
template <class V>
struct BatchTables {
  RootTables<V> tables;
  int first_block, lanes;

  void start(const Plane& plane) { tables.start(plane, lanes); }
  void move_to(int root) { tables.move_to(first_block + root); }
  const V* table(int channel, int side) { return tables.table(channel, side); }
};

// Scans with roots in the lanes. The callbacks are as TreeScanner's, but get a block and no group.
// With `later_only`, second splits on covariates before the root's may be left out.
template <class T, class KeepLeaf, class KeepRegions>
void scan_batches(const Problem& problem, const Gains<T>& gains, const Roots& roots,
                  bool later_only, const Execution& execution, KeepLeaf&& keep_leaf,
                  KeepRegions&& keep_regions) {
  using V = Vector<T>;
  const auto channels = make_channels(problem, gains, problem.limited());
  const std::size_t batches = roots.tests().size() > 0 ? (roots.size() + kBatch - 1) / kBatch : 0;
  parallel_for(batches, execution, [&](std::size_t batch, int, const Checkpoint& checkpoint) {
    const int first_lane = static_cast<int>(batch) * kBatch, first = first_lane / kLanes<V>;
    const int blocks = (std::min(kBatch, roots.size() - first_lane) + kLanes<V> - 1) / kLanes<V>;
    BatchTables<V> tables{{problem.grid, roots, channels, problem.depth - 1}, first, roots.size()};
    const int from = later_only ? roots.condition(first_lane + 1).covariate : 0;
    TreeScanner<V>(problem, roots.tests(), blocks, 1, from)
        .scan(
            tables, checkpoint,
            [&](int root, int, int side, V value) { keep_leaf(first + root, side, value); },
            [&](int root, int, int test, const Regions<V>& values) {
              keep_regions(first + root, test, values);
            });
  });
}

// Calls visit(test, lane of the vector) for the roots of a block.
template <class V, class Visit>
void each_root(const Roots& roots, int block, Visit&& visit) {
  const int first = block * kLanes<V>, lanes = std::min(kLanes<V>, roots.size() - first);
  for (int lane = first % kBatch == 0, test = Roots::test(first + lane); lane < lanes; ++lane) {
    visit(test++, lane);
  }
}

// Each root is a test of one covariate, and each channel has replicates in its lanes.
template <class V>
class WalkTables {
 public:
  WalkTables(const Problem& problem, const SlotMembers& members, int covariate,
             std::vector<const V*> weights)
      : grid_(problem.grid),
        members_(members),
        covariate_(covariate),
        weights_(std::move(weights)),
        cells_(grid_.n) {
    const std::size_t capacity = largest_plane(grid_, problem.depth - 1);
    while (walks_.size() < weights_.size()) walks_.emplace_back(capacity);
  }

  void start(const Plane& plane) {
    plane_ = plane;
    locate_cells(grid_, plane.pair, cells_.data());
    for (std::size_t channel = 0; channel < walks_.size(); ++channel) {
      walks_[channel].start(plane, weights_[channel], cells_.data(), grid_.n);
    }
  }

  void move_to(int test) {
    const Axis axis = grid_.axes[covariate_];
    for (RootWalk<V>& walk : walks_) {
      walk.move_to(plane_, members_, axis, {covariate_, axis.condition_of(test)});
      walk.find_rest(plane_);
    }
  }

  const V* table(int channel, int side) const {
    return side == 0 ? walks_[channel].table() : walks_[channel].rest();
  }

 private:
  const Grid& grid_;
  const SlotMembers& members_;
  int covariate_;
  std::vector<const V*> weights_;
  std::vector<RootWalk<V>> walks_;
  Buffer<std::uint32_t> cells_;
  Plane plane_{grid_, {kNone, kNone}};
};

// By group, then by root, then by side.
template <class V>
std::vector<Branches<V>> scan_replicates(const Problem& problem, const Tests& tests,
                                         const ReplicateLanes<V>& lanes,
                                         const Execution& execution) {
  const Grid& grid = problem.grid;
  std::vector<Buffer<V>> counts;
  if (problem.limited()) {
    for (const auto& channel : count_channels<Lane<V>>(problem)) {
      V* to = counts.emplace_back(grid.n).data();
      for (const auto weight : channel.weights) *to++ = broadcast<V>(weight);
    }
  }
  const SlotMembers members(grid, grid.size());
  const bool small = largest_plane(grid, problem.depth - 1) <= kSmallPlane;
  const std::size_t together = problem.limited() && small ? kSharingGroups : 1;
  const std::size_t shares = (lanes.groups() + together - 1) / together, sides = 2 * tests.size();

  std::vector<Branches<V>> all(lanes.groups() * sides);
  std::mutex merging;
  const auto scan = [&](std::size_t task, int, const Checkpoint& checkpoint) {
    const auto covariate = static_cast<int>(task / shares);
    const std::size_t first = task % shares * together;
    const std::size_t groups = std::min(together, lanes.groups() - first);
    std::vector<const V*> weights;
    for (std::size_t group = first; group < first + groups; ++group) {
      for (int row = 0; row < problem.arms - 1; ++row) weights.push_back(lanes.weights(group, row));
    }
    for (const auto& count : counts) weights.push_back(count.data());
    WalkTables<V> tables(problem, members, covariate, std::move(weights));

    std::vector<Branches<V>> own(groups * sides);
    const int before = tests.before(covariate);
    TreeScanner<V>(problem, tests, grid.axes[covariate].tests(), static_cast<int>(groups),
                   covariate)
        .scan(
            tables, checkpoint,
            [&](int root, int group, int side, V value) {
              own[group * sides + 2 * (before + root) + side].offer(value, kNone);
            },
            [&](int root, int group, int test, const Regions<V>& values) {
              Branches<V>* best = &own[group * sides];
              for (int side = 0; side < 2; ++side) {
                best[2 * (before + root) + side].offer(values[side][0] + values[side][1] - 1, test);
                best[2 * test + side].offer(values[0][side] + values[1][side] - 1, before + root);
              }
            });
    const std::lock_guard lock(merging);
    for (std::size_t at = 0; at < own.size(); ++at) {
      all[first * sides + at].offer(own[at].value, own[at].test);
    }
  };
  parallel_for(shares * grid.size(), execution, scan);
  return all;
}

template <class T>
std::vector<Fork> best_forks_in(const Problem& problem, const Tests& tests,
                                const std::vector<Gains<std::int32_t>>& replicates,
                                const Execution& execution) {
  using V = Vector<T>;
  const ReplicateLanes<V> lanes(
      replicates.size(), problem.arms - 1, problem.grid.n,
      problem.limited() ? kMostUnderLimits<T> : std::numeric_limits<T>::max() - kSplitRoom,
      [&](std::size_t replicate, int row) { return replicates[replicate].of(row + 1); },
      {execution.threads, {}});
  const auto branches = scan_replicates(problem, tests, lanes, execution);
  std::vector<Fork> forks(replicates.size());
  for (std::size_t replicate = 0; replicate < forks.size(); ++replicate) {
    const int lane = replicate % kLanes<V>;
    Fork& best = forks[replicate];
    for (int test = 0; test < tests.size(); ++test) {
      const Branches<V>* sides = &branches[2 * (replicate / kLanes<V> * tests.size() + test)];
      const Fork fork{test, {sides[0].at(lane), sides[1].at(lane)}};
      if (fork.allowed<T>() && (best.test == kNone || fork.value() > best.value())) best = fork;
    }
  }
  return forks;
}

}  // namespace

std::vector<Fork> find_forks(const Problem& problem, const Gains<std::int64_t>& gains,
                             const Execution& execution) {
  using V = Vector<std::int64_t>;
  const Roots roots(problem.grid, problem.grid.size());
  const int blocks = (roots.size() + kLanes<V> - 1) / kLanes<V>;
  std::vector<std::array<Branches<V>, 2>> best(blocks);
  scan_batches(
      problem, gains, roots, false, execution,
      [&](int block, int side, V value) { best[block][side].offer(value, kNone); },
      [&](int block, int test, const Regions<V>& values) {
        for (int side = 0; side < 2; ++side) {
          const V value = values[side][0] + values[side][1] - 1;
          if (any(value >= best[block][side].value)) best[block][side].offer(value, test);
        }
      });
  std::vector<Fork> forks;
  for (int block = 0; block < blocks; ++block) {
    each_root<V>(roots, block, [&](int test, int lane) {
      forks.push_back({test, {best[block][0].at(lane), best[block][1].at(lane)}});
    });
  }
  return forks;
}

template <class T>
BranchValues<T>::BranchValues(const Problem& problem, const Gains<T>& gains,
                              const Execution& execution) {
  using V = Vector<T>;
  const Roots roots(problem.grid, problem.grid.size());
  stride_ = roots.tests().size() + 1;
  values_ = Buffer<T>(2 * stride_ * stride_);
  scan_batches(
      problem, gains, roots, true, execution,
      [&](int block, int side, V value) {
        each_root<V>(roots, block,
                     [&](int root, int lane) { under(root, side)[kNone] = value[lane]; });
      },
      [&](int block, int test, const Regions<V>& values) {
        for (int side = 0; side < 2; ++side) {
          const V direct = values[side][0] + values[side][1] - 1;
          const V swapped = values[0][side] + values[1][side] - 1;
          each_root<V>(roots, block, [&](int root, int lane) {
            if (root > test) return;  // another task's to write
            under(root, side)[test] = direct[lane];
            under(test, side)[root] = swapped[lane];
          });
        }
      });
}

template class BranchValues<std::int16_t>;
template class BranchValues<std::int32_t>;

std::vector<Fork> best_forks(const Problem& problem,
                             const std::vector<Gains<std::int32_t>>& replicates,
                             const Execution& execution) {
  const Tests tests(problem.grid, problem.grid.size());
  const bool narrow = problem.grid.n * (problem.arms - 1) <= kMostGainsIn16Bits &&
                      tests.size() < std::numeric_limits<std::int16_t>::max();
  return (narrow ? best_forks_in<std::int16_t>
                 : best_forks_in<std::int32_t>)(problem, tests, replicates, execution);
}

}  // namespace pyitr::search
