// A table of sums over two covariates, from which every box on them is read.
//
// Each cell is a vector. Its lanes are root conditions in a single search and replicates in a
// batched one, so both share this code.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "common/buffer.hpp"
#include "common/vector.hpp"
#include "search/grid.hpp"

namespace pyitr::search {

template <class V>
struct Extremes {
  V low = highest<V>(), high = lowest<V>();

  bool pass(const Extremes& bars) const { return any((high > bars.high) | (low < bars.low)); }
  void include(const Extremes& other) {
    low = lane_min(low, other.low);
    high = lane_max(high, other.high);
  }
};

// The shape of the table. An absent covariate has one slot and one condition, which all meet.
struct Plane {
  Pair pair;
  Axis down, across;
  int stride;
  std::size_t cells;

  Plane(const Grid& grid, Pair covariates)
      : pair(covariates),
        down(grid.axis(pair.first)),
        across(grid.axis(pair.second)),
        stride(across.width()),
        cells(static_cast<std::size_t>(down.width()) * stride) {}

  int rows() const { return down.conditions(); }
  int columns() const { return std::max(1, across.conditions()); }

  template <class V>
  void clear(V* table) const {
    std::memset(static_cast<void*>(table), 0, cells * sizeof(V));
  }

  // From sums by slot to sums by split. `from` and `to` may be the same table.
  template <class V>
  void cumulate(const V* from, V* to) const {
    const int width = stride;
    const std::size_t size = cells;
    if (down.kind == Axis::ordered && across.kind == Axis::ordered) {
      // The usual case in one pass, with the running sum in a register.
      V sum{};
      for (int b = 0; b < width; ++b) to[b] = sum += from[b];
      for (std::size_t start = width; start < size; start += width) {
        sum = V{};
        for (int b = 0; b < width; ++b) {
          sum += from[start + b];
          to[start + b] = sum + to[start + b - width];
        }
      }
      return;
    }
    if (from != to) std::memcpy(to, from, cells * sizeof(V));
    auto along_row = [&](int slot) {
      V* row = to + static_cast<std::size_t>(slot) * width;
      across.cumulate([row](int sum, int part) { row[sum] += row[part]; });
    };
    down.each_filled_slot(along_row);
    if (down.gaps) along_row(down.splits + 1);
    down.cumulate([=](std::size_t sum, std::size_t part) {
      for (int b = 0; b < width; ++b) to[sum * width + b] += to[part * width + b];
    });
  }

  // The sum over one condition of `down`, in one cumulated slot of `across`.
  template <class V>
  V at(const V* table, int row, int slot) const {
    const V first = table[static_cast<std::size_t>(row / 2) * stride + slot];
    return row % 2 == 0 ? first
                        : table[static_cast<std::size_t>(down.splits) * stride + slot] - first;
  }

  // The sum over the box of two conditions.
  template <class V>
  V box(const V* table, int row, int column) const {
    const V first = at(table, row, column / 2);
    return column % 2 == 0 ? first : at(table, row, across.splits) - first;
  }

  // Calls visit(sum) for every box.
  template <class Table, class Visit>
  void each_box(Table table, Visit&& visit) const {
    const int last = across.splits;
    const std::size_t valued = static_cast<std::size_t>(down.splits) * stride;
    for (std::size_t upper = 0; upper < valued; upper += stride) {
      const auto first = table[upper + last];
      const auto second = table[valued + last] - first;
      if (last == 0) visit(first), visit(second);
      for (int b = 0; b < last; ++b) {
        const auto corner = table[upper + b];
        const auto below = table[valued + b] - corner;
        visit(corner), visit(below), visit(first - corner), visit(second - below);
      }
    }
  }

  // The row and column of the box that each_box visits at this place in its order.
  std::pair<int, int> place(int at) const {
    return {at / (2 * columns()) * 2 + at % 2, at / 2 % columns()};
  }

  // The least and greatest box in rows 2 * split and 2 * split + 1. A box is a first side or a
  // row's total less a first side, so the extremes of the first sides give both directions.
  // With `whole`, the boxes of the table `whole` less `table` count too.
  template <class V, class... Whole>
  Extremes<V> row_extremes(int split, const V* table, const Whole*... whole) const {
    constexpr int kRows = 2 + 2 * sizeof...(Whole);
    const std::size_t upper = static_cast<std::size_t>(split) * stride;
    const std::size_t valued = static_cast<std::size_t>(down.splits) * stride;
    const auto column = [=](int b) {
      const V first = table[upper + b], second = table[valued + b] - first;
      return std::array<V, kRows>{first, second, (whole[upper + b] - first)...,
                                  (whole[valued + b] - whole[upper + b] - second)...};
    };
    std::array<V, kRows> low = column(0), high = low;
    const int last = across.splits;
    for (int b = 1; b < last; ++b) {
      const auto sums = column(b);
      for (int row = 0; row < kRows; ++row) {
        low[row] = lane_min(low[row], sums[row]);
        high[row] = lane_max(high[row], sums[row]);
      }
    }
    Extremes<V> all;
    const auto totals = column(last);
    for (int row = 0; row < kRows; ++row) {
      all.include({low[row], high[row]});
      if (last > 0) all.include({totals[row] - high[row], totals[row] - low[row]});
    }
    return all;
  }

  template <class V, class... Whole>
  [[gnu::flatten]] Extremes<V> extremes(const V* table, const Whole*... whole) const {
    Extremes<V> all;
    for (int split = 0; split < down.splits; ++split) {
      all.include(row_extremes(split, table, whole...));
    }
    return all;
  }
};

// Each patient's cell in the pair's plane.
inline void locate_cells(const Grid& grid, Pair pair, std::uint32_t* __restrict cells) {
  const std::size_t n = grid.n;
  if (pair.first == kNone) return static_cast<void>(std::fill_n(cells, n, 0u));
  const Slot* first = grid.column(pair.first);
  if (pair.second == kNone) return static_cast<void>(std::copy_n(first, n, cells));
  const Slot* second = grid.column(pair.second);
  const auto stride = static_cast<std::uint32_t>(grid.axes[pair.second].width());
  for (std::size_t i = 0; i < n; ++i) cells[i] = first[i] * stride + second[i];
}

// Planes of up to this many cells are small enough to keep several at once.
constexpr std::size_t kSmallPlane = 1024;

// The most cells that a plane on this many covariates (0 to 2) can have.
inline std::size_t largest_plane(const Grid& grid, int covariates) {
  std::size_t widest = 1;
  for (const Axis& axis : grid.axes) widest = std::max<std::size_t>(widest, axis.width());
  return covariates == 2 ? widest * widest : covariates == 1 ? widest : 1;
}

}  // namespace pyitr::search
