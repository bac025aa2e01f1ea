// Planes whose lanes are root conditions: the sums behind a single search for boxes or trees.
//
// One vector add per patient fills the plane of two covariates under as many conditions on a third
// as a vector has lanes. The other side of each root is the whole plane less that.
#pragma once

#include <vector>

#include "search/plane.hpp"
#include "search/problem.hpp"

namespace pyitr::search {

// Lane 0 is everyone. Then each covariate has a lane for the first side of each split, and also
// for the second if it has gaps, since only then do the two not add up to everyone.
class Roots {
 public:
  // Lanes for the first `covariates` covariates.
  Roots(const Grid& grid, int covariates);
  // Lanes for these conditions, which must be in order.
  Roots(const Grid& grid, const std::vector<Condition>& chosen);

  int size() const { return static_cast<int>(conditions_.size()); }
  int lanes_before(int covariate) const { return starts_[covariate]; }
  Condition condition(int lane) const { return conditions_[lane]; }
  // Even lanes take the low half of a word and odd lanes the high half, which is what 16-bit
  // lanes see when the word is broadcast.
  static int bit(int lane) { return lane % 32 / 2 + 16 * (lane % 2); }
  // For each patient, a word with the bits of 32 lanes.
  const std::uint32_t* bits(int lane) const { return bits_.data() + lane / 32 * n_; }

 private:
  std::size_t n_;
  std::vector<Condition> conditions_;
  std::vector<int> starts_;
  std::vector<std::uint32_t> bits_;
};

// The weights that are summed: the gain of each arm after the first, then counts if needed.
template <class T>
struct Channels {
  std::vector<const T*> weights;
  std::vector<T> indicators;
  int size_channel = kNone;
  int first_had_channel = kNone;

  Channels(const Problem& problem, const Gains<T>& gains, bool counts) {
    for (int arm = 1; arm < gains.arms; ++arm) weights.push_back(gains.of(arm));
    if (!counts) return;
    const std::size_t n = gains.n;
    const int extra = 1 + (problem.counts_arms() ? gains.arms : 0);
    size_channel = size();
    if (problem.counts_arms()) first_had_channel = size_channel + 1;
    indicators.assign(extra * n, 1);
    for (int channel = 0; channel < extra; ++channel) {
      T* indicator = indicators.data() + channel * n;
      for (std::size_t i = 0; channel > 0 && i < n; ++i) {
        indicator[i] = problem.limits.received[i] == channel - 1;
      }
      weights.push_back(indicator);
    }
  }

  int size() const { return static_cast<int>(weights.size()); }
};

// One thread's tables, one for each channel, for a block of lanes at a time.
template <class V>
class RootTables {
  using T = Lane<V>;

 public:
  RootTables(const Grid& grid, const Roots& roots, const Channels<T>& channels, int covariates)
      : grid_(grid),
        roots_(roots),
        channels_(channels),
        capacity_(largest_plane(grid, covariates)),
        tables_(capacity_ * channels.size()),
        everyone_(capacity_ * channels.size()),
        cells_(grid.n) {}

  const V* table(int channel) const { return tables_.data() + channel * capacity_; }

  // Moves to a pair of covariates, and fills block 0.
  void start(Pair pair, const Plane& plane) {
    locate_cells(grid_, pair, cells_.data());
    fill(plane, 0);
    each_cell(plane, [&](std::size_t cell) { everyone_[cell] = tables_[cell][0]; });
  }

  void fill(const Plane& plane, int block) {
    const int first_lane = block * kLanes<V>;
    V lane_bits{};
    for (int lane = 0; lane < kLanes<V>; ++lane) {
      lane_bits[lane] = static_cast<T>(1u << Roots::bit(first_lane + lane) % (8 * sizeof(T)));
    }
    using Words = Vector<std::uint32_t, sizeof(V)>;
    const std::uint32_t* __restrict bits = roots_.bits(first_lane);
    const std::uint32_t* __restrict cells = cells_.data();
    const std::size_t n = grid_.n;
    for (int channel = 0; channel < channels_.size(); ++channel) {
      V* __restrict sums = tables_.data() + channel * capacity_;
      const T* __restrict weights = channels_.weights[channel];
      plane.clear(sums);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < n; ++i) {
        const V member = reinterpret_cast<V>(broadcast<Words>(bits[i])) & lane_bits;
        sums[cells[i]] += member != 0 ? broadcast<V>(weights[i]) : V{};
      }
      plane.cumulate(sums, sums);
    }
  }

  // Turns each lane into the patients who fail its condition.
  void complement(const Plane& plane) {
    each_cell(plane, [&](std::size_t cell) {
      tables_[cell] = broadcast<V>(everyone_[cell]) - tables_[cell];
    });
  }

 private:
  template <class Visit>
  void each_cell(const Plane& plane, Visit&& visit) {
    for (int channel = 0; channel < channels_.size(); ++channel) {
      const std::size_t start = channel * capacity_, stop = start + plane.cells;
      for (std::size_t cell = start; cell < stop; ++cell) visit(cell);
    }
  }

  const Grid& grid_;
  const Roots& roots_;
  const Channels<T>& channels_;
  std::size_t capacity_;
  Buffer<V> tables_;
  Buffer<T> everyone_;
  Buffer<std::uint32_t> cells_;
};

}  // namespace pyitr::search
