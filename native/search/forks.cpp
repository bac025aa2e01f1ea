#include "search/forks.hpp"

#include "search/root_walk.hpp"

namespace pyitr::search {
namespace {

// Each root is a block of lanes.
template <class V>
class BlockTables : public RootTables<V> {
 public:
  using RootTables<V>::RootTables;
  int first_block = 0;

  void load(const Plane& plane, int root) {
    if (first_block + root > 0) this->fill(plane, first_block + root);
  }
};

// Each root is a test of one covariate.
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

  const V* table(int channel) const { return walks_[channel].table(); }

  void start(Pair pair, const Plane& plane) {
    locate_cells(grid_, pair, cells_.data());
    for (std::size_t channel = 0; channel < walks_.size(); ++channel) {
      walks_[channel].start(plane, weights_[channel], cells_.data(), grid_.n);
    }
  }

  void load(const Plane& plane, int test) {
    const Axis axis = grid_.axes[covariate_];
    const Condition root{covariate_, axis.condition_of(test)};
    if (root.index % 2 == 1) complement(plane);  // back to the first side
    for (RootWalk<V>& walk : walks_) walk.move_to(plane, members_, axis, root);
  }

  void complement(const Plane& plane) {
    for (RootWalk<V>& walk : walks_) walk.complement(plane);
  }

 private:
  const Grid& grid_;
  const SlotMembers& members_;
  int covariate_;
  std::vector<const V*> weights_;
  std::vector<RootWalk<V>> walks_;
  Buffer<std::uint32_t> cells_;
};

// Scans `roots` roots, then calls keep(root, lane, fork) for each.
template <class V, class Tables, class Keep>
void scan_roots(const Problem& problem, const Channels<Lane<V>>& channels, Tables& tables,
                int roots, const Checkpoint& checkpoint, Keep&& keep) {
  auto run = [&](auto scanner) {
    scanner.scan(checkpoint);
    for (int root = 0; root < roots; ++root) {
      for (int lane = 0; lane < kLanes<V>; ++lane) keep(root, lane, scanner.fork(root, lane));
    }
  };
  if (problem.arms == 2) return run(TreeScanner<V, 2, Tables>(problem, channels, tables, roots));
  run(TreeScanner<V, 0, Tables>(problem, channels, tables, roots));
}

}  // namespace

template <class T>
std::vector<Fork> find_forks(const Problem& problem, const Gains<T>& gains, const Roots& roots,
                             const Execution& execution) {
  const Channels<T> channels(problem, gains, problem.limited());
  std::vector<Fork> forks(roots.size());
  using V = Vector<T>;
  // Each task also fills block 0, for the totals, so it should have several blocks of its own.
  constexpr int kMostBlocks = 20;
  const int blocks = (roots.size() + kLanes<V> - 1) / kLanes<V>, threads = execution.threads;
  const int rounds = (blocks + kMostBlocks * threads - 1) / (kMostBlocks * threads);
  const int together = (blocks + rounds * threads - 1) / (rounds * threads);
  const std::size_t tasks = (blocks + together - 1) / together;
  parallel_for(tasks, execution, [&](std::size_t task, int, const Checkpoint& pause) {
    BlockTables<V> tables(problem.grid, roots, channels, problem.depth - 1);
    const int first = tables.first_block = static_cast<int>(task) * together;
    scan_roots<V>(problem, channels, tables, std::min(together, blocks - first), pause,
                  [&](int block, int lane, const Fork& fork) {
                    const int at = (first + block) * kLanes<V> + lane;
                    if (at < roots.size()) forks[at] = fork;
                  });
  });
  return forks;
}

template std::vector<Fork> find_forks(const Problem&, const Gains<std::int16_t>&, const Roots&,
                                      const Execution&);
template std::vector<Fork> find_forks(const Problem&, const Gains<std::int32_t>&, const Roots&,
                                      const Execution&);
template std::vector<Fork> find_forks(const Problem&, const Gains<std::int64_t>&, const Roots&,
                                      const Execution&);

std::vector<std::vector<Fork>> find_forks(const Problem& problem,
                                          const std::vector<Gains<std::int32_t>>& replicates,
                                          const Roots& roots, const Execution& execution) {
  const Grid& grid = problem.grid;
  const Channels<std::int32_t> channels(problem, replicates[0], problem.limited());
  const SlotMembers members(grid, grid.size());
  std::vector<std::vector<Fork>> forks(replicates.size(), std::vector<Fork>(roots.size()));
  using V = Vector<std::int32_t>;
  const std::size_t n = grid.n, groups = (replicates.size() + kLanes<V> - 1) / kLanes<V>;
  // Each group's gains, then the counts that all groups share.
  const std::size_t gains = problem.arms - 1, counts = channels.size() - gains;
  const Buffer<V> weights((groups * gains + counts) * n);
  parallel_for(groups * gains + counts, execution, [&](std::size_t row, int) {
    std::array<const std::int32_t*, kLanes<V>> sources;
    for (std::size_t lane = 0; lane < sources.size(); ++lane) {
      const std::size_t replicate = std::min(row / gains * kLanes<V> + lane, replicates.size() - 1);
      sources[lane] = row < groups * gains
                          ? replicates[replicate].of(static_cast<int>(row % gains) + 1)
                          : channels.weights[row - (groups - 1) * gains];
    }
    for (std::size_t i = 0; i < n; ++i) {
      for (int lane = 0; lane < kLanes<V>; ++lane) weights[row * n + i][lane] = sources[lane][i];
    }
  });
  parallel_for(groups * grid.size(), execution,
               [&](std::size_t task, int, const Checkpoint& pause) {
                 const std::size_t group = task / grid.size();
                 const auto covariate = static_cast<int>(task % grid.size());
                 std::vector<const V*> own;
                 for (std::size_t channel = 0; channel < gains + counts; ++channel) {
                   own.push_back(weights.data() +
                                 ((channel < gains ? group : groups - 1) * gains + channel) * n);
                 }
                 WalkTables<V> tables(problem, members, covariate, std::move(own));
                 scan_roots<V>(problem, channels, tables, grid.axes[covariate].tests(), pause,
                               [&](int test, int lane, const Fork& fork) {
                                 const std::size_t replicate = group * kLanes<V> + lane;
                                 if (replicate >= replicates.size()) return;
                                 forks[replicate][roots.lanes_before(covariate) + test] = fork;
                               });
               });
  return forks;
}

}  // namespace pyitr::search
