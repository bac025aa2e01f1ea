// Planes whose lanes are root conditions: the sums behind a single search for boxes or trees.
//
// One vector add per patient fills the plane of two covariates under as many conditions on a third
// as a vector has lanes. The other side of each root is the whole plane less that.
#pragma once

#include <array>
#include <vector>

#include "search/plane.hpp"
#include "search/roots.hpp"

namespace pyitr::search {

// One thread's tables. A block is one vector's lanes. A channel is summed only when it is read.
template <class V>
class RootTables {
  using T = Lane<V>;
  using Narrow = Vector<std::int16_t>;

 public:
  static constexpr int kBlocksInBatch = kBatch / kLanes<V>;

  // For planes on this many covariates.
  RootTables(const Grid& grid, const Roots& roots, const std::vector<Channel<T>>& channels,
             int covariates)
      : grid_(grid),
        roots_(roots),
        channels_(channels),
        capacity_(largest_plane(grid, covariates)),
        together_(capacity_ <= kSmallPlane ? kBlocksInBatch : 1),
        tables_(capacity_ * (together_ + 1) * channels.size()),
        narrow_(together_ > 1 ? 2 * capacity_ : 0),
        everyone_(capacity_ * channels.size()),
        cells_(grid.n),
        held_(channels.size()),
        spans_(channels.size()) {}

  // Moves to a pair of covariates, of which only the roots before lane `lanes` will be read.
  void start(const Plane& plane, int lanes) {
    plane_ = plane;
    blocks_ = (lanes + kLanes<V> - 1) / kLanes<V>;
    locate_cells(grid_, plane.pair, cells_.data());
    std::fill(held_.begin(), held_.end(), Held{});
  }

  void move_to(int block) { block_ = block; }

  // Side 0 is the patients who meet each lane's condition, and side 1 the rest.
  const V* table(int channel, int side) {
    Held& held = held_[channel];
    // Both are powers of two.
    const int first = block_ & -together_, batch = block_ & -kBlocksInBatch;
    if (!held.has_totals) fill(channel, batch);
    if (held.first != first) fill(channel, first);
    const V* meets = sums(channel, block_ - first);
    if (side == 0) return meets;
    V* fails = sums(channel, together_);
    if (std::exchange(held.other_side, block_) != block_) {
      const V* whole = everyone(channel);
      for (std::size_t cell = 0, cells = plane_.cells; cell < cells; ++cell) {
        fails[cell] = whole[cell] - meets[cell];
      }
    }
    return fails;
  }

  // Both sides together. Valid once the channel's table has been read.
  const V* everyone(int channel) const { return everyone_.data() + channel * capacity_; }

 private:
  // The blocks that a channel's tables hold now.
  struct Held {
    int first = kNone, other_side = kNone;
    bool has_totals = false;
  };

  // Where to cut the patients so that, in each part, no sum within a slot of `covariate` can pass
  // 16 bits. Nor then can a sum within a cell.
  struct Spans {
    int covariate = kNone;
    std::vector<std::size_t> stops;
  };

  V* sums(int channel, int place) const {
    return tables_.data() + (channel * (together_ + 1) + place) * capacity_;
  }

  // Not inlined, or its loop would share the registers of the scan around it.
  [[gnu::noinline]] void fill(int channel, int first) {
    const int count = std::min(together_, blocks_ - first);
    for (int at = 0; at < count; ++at) plane_.clear(sums(channel, at));
    if (!fill_narrow(channel, first, count)) {
      for (int at = 0; at < count; at += 2) {
        add(channels_[channel].weights.data(), 0, grid_.n, (first + at) * kLanes<V>, at + 1 < count,
            sums(channel, at));
      }
    }
    for (int at = 0; at < count; ++at) plane_.cumulate(sums(channel, at), sums(channel, at));
    held_[channel].first = first;
    if (first % kBlocksInBatch != 0 || std::exchange(held_[channel].has_totals, true)) return;
    const V* table = sums(channel, 0);
    V* whole = everyone_.data() + channel * capacity_;
    for (std::size_t cell = 0, cells = plane_.cells; cell < cells; ++cell) {
      whole[cell] = broadcast<V>(table[cell][0]);
    }
  }

  // Sums in 16-bit lanes, of which a vector has more, and widens after each span. False if the
  // weights are too large for that to pay.
  bool fill_narrow(int channel, int first, int count) {
    const auto& weights = channels_[channel].narrow;
    const int covariate = plane_.pair.second == kNone ? plane_.pair.first : plane_.pair.second;
    if (weights.empty() || count == 1 || covariate == kNone) return false;
    Spans& spans = spans_[channel];
    if (spans.covariate != covariate) spans = {covariate, find_stops(weights, covariate)};
    const std::size_t cells = plane_.cells;
    if (3 * cells * spans.stops.size() > grid_.n) return false;

    constexpr int kPieces = kLanes<Narrow> / kLanes<V>;
    std::size_t begin = 0;
    for (const std::size_t stop : spans.stops) {
      for (int half = 0; half < 2; ++half) plane_.clear(narrow_.data() + half * capacity_);
      add(weights.data(), std::exchange(begin, stop), stop, first * kLanes<V>, count > kPieces,
          narrow_.data());
      for (int at = 0; at < count; ++at) {
        const Narrow* from = narrow_.data() + at / kPieces * capacity_;
        V* to = sums(channel, at);
        for (std::size_t cell = 0; cell < cells; ++cell) {
          to[cell] += widen<V>(from[cell], at % kPieces);
        }
      }
    }
    return true;
  }

  std::vector<std::size_t> find_stops(const std::vector<std::int16_t>& weights,
                                      int covariate) const {
    constexpr int kMost = std::numeric_limits<std::int16_t>::max();
    const Slot* slots = grid_.column(covariate);
    std::vector<std::size_t> stops;
    std::vector<int> reach(2 * grid_.axes[covariate].width());  // by slot, then by sign
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const int size = std::abs(weights[i]);
      int& reached = reach[2 * slots[i] + (weights[i] < 0)];
      if (reached + size > kMost) {
        stops.push_back(i);
        std::fill(reach.begin(), reach.end(), 0);
      }
      reached += size;
    }
    stops.push_back(weights.size());
    return stops;
  }

  // Adds patients `begin` to `end` to a table, and with `both` to the next block's as well.
  template <class W>
  void add(const Lane<W>* weights, std::size_t begin, std::size_t end, int first_lane, bool both,
           W* tables) const {
    if (both) return add<2>(weights, begin, end, first_lane, tables);
    add<1>(weights, begin, end, first_lane, tables);
  }

  // A search spends most of its time in this loop.
  template <int Count, class W>
  void add(const Lane<W>* weights, std::size_t begin, std::size_t end, int first_lane,
           W* tables) const {
    static constexpr auto kLaneBits = [] {
      std::array<Lane<W>, 32> bits{};
      for (int lane = 0; lane < 32; ++lane) {
        bits[lane] = static_cast<Lane<W>>(1u << Roots::bit(lane) % (8 * sizeof(Lane<W>)));
      }
      return bits;
    }();
    W lane_bits[Count];
    for (int at = 0; at < Count; ++at) {
      std::memcpy(&lane_bits[at], &kLaneBits[(first_lane + at * kLanes<W>) % 32], sizeof(W));
    }
    const std::uint32_t *bits = roots_.bits(first_lane), *cells = cells_.data();
    const std::size_t n = grid_.n, capacity = capacity_;
#pragma GCC unroll 2
    for (std::size_t i = begin; i < end; ++i) {
      const W weight = broadcast<W>(weights[i]);
      W* cell = tables + cells[i];
      W amounts[Count];
      for (int at = 0; at < Count; ++at) {
        const auto word = broadcast<Vector<std::uint32_t>>(bits[at * kLanes<W> / 32 * n + i]);
        amounts[at] = (reinterpret_cast<W>(word) & lane_bits[at]) != 0 ? weight : W{};
      }
      for (int at = 0; at < Count; ++at) cell[at * capacity] += amounts[at];
    }
  }

  const Grid& grid_;
  const Roots& roots_;
  const std::vector<Channel<T>>& channels_;
  std::size_t capacity_;
  int together_;  // blocks that are filled at once
  Buffer<V> tables_;
  Buffer<Narrow> narrow_;
  Buffer<V> everyone_;
  Buffer<std::uint32_t> cells_;
  std::vector<Held> held_;
  std::vector<Spans> spans_;
  Plane plane_{grid_, {kNone, kNone}};
  int blocks_ = 0, block_ = 0;
};

}  // namespace pyitr::search
