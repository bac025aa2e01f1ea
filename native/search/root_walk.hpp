// Planes whose lanes are replicates, under one root condition after another.
#pragma once

#include <numeric>
#include <vector>

#include "search/plane.hpp"

namespace pyitr::search {

// Groups of replicates that share one working out of what the limits allow.
constexpr std::size_t kSharingGroups = 8;

// Each covariate's patients, sorted by slot.
class SlotMembers {
 public:
  SlotMembers(const Grid& grid, int covariates) : grid_(grid), patients_(covariates * grid.n) {
    for (int covariate = 0; covariate < covariates; ++covariate) {
      const Slot* slots = grid.column(covariate);
      std::vector<std::size_t> start(grid.axes[covariate].width() + 2);
      start[0] = covariate * grid.n;
      for (std::size_t i = 0; i < grid.n; ++i) ++start[slots[i] + 2];
      std::partial_sum(start.begin(), start.end(), start.begin());
      for (std::uint32_t i = 0; i < grid.n; ++i) patients_[start[slots[i] + 1]++] = i;
      starts_.push_back(std::move(start));
    }
  }

  const Grid& grid() const { return grid_; }

  template <class Visit>
  void each(int covariate, int slot, Visit&& visit) const {
    const std::uint32_t* stop = patients_.data() + starts_[covariate][slot + 1];
#pragma GCC unroll 4
    for (const auto* at = patients_.data() + starts_[covariate][slot]; at < stop; ++at) visit(*at);
  }

 private:
  const Grid& grid_;
  std::vector<std::uint32_t> patients_;
  std::vector<std::vector<std::size_t>> starts_;
};

// The plane of one set of weights under each condition of a root covariate in turn. Moving to the
// next split adds or removes only the patients who change sides.
template <class V>
class RootWalk {
 public:
  explicit RootWalk(std::size_t capacity) : store_(kParts * capacity), capacity_(capacity) {}

  const V* table() const { return part(kTable); }

  void start(const Plane& plane, const V* weights, const std::uint32_t* cells, std::size_t n) {
    weights_ = weights;
    cells_ = cells;
    V* __restrict everyone = part(kEveryone);
    plane.clear(everyone);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < n; ++i) everyone[cells[i]] += weights[i];
    plane.cumulate(everyone, everyone);
    std::memcpy(part(kTable), everyone, plane.cells * sizeof(V));
  }

  // Splits must come in order from 0, and a second side straight after its first.
  void move_to(const Plane& plane, const SlotMembers& members, Axis axis, Condition root) {
    V *slots = part(kSlots), *table = part(kTable), *valued = part(axis.gaps ? kValued : kEveryone);
    if (root.index % 2 == 1) return subtract(plane, valued, table, table);
    if (root.index == 0) fill_layers(plane, members.grid(), root.covariate);
    auto add = [&, weights = weights_, cells = cells_](V* sums, int slot, bool joins) {
      if (has_layers_) {
        const V* layer = layers_.data() + slot * plane.cells;
        for (std::size_t cell = 0, size = plane.cells; cell < size; ++cell) {
          sums[cell] += joins ? layer[cell] : -layer[cell];
        }
      } else if (joins) {
        members.each(root.covariate, slot, [=](std::uint32_t i) { sums[cells[i]] += weights[i]; });
      } else {
        members.each(root.covariate, slot, [=](std::uint32_t i) { sums[cells[i]] -= weights[i]; });
      }
    };
    if (root.index == 0) plane.clear(slots);
    if (root.index == 0 && axis.gaps) {
      plane.clear(valued);
      add(valued, axis.splits + 1, true);
      plane.cumulate(valued, valued);
      subtract(plane, part(kEveryone), valued, valued);
    }
    if (axis.kind == Axis::ordered) {
      add(slots, root.index / 2, true);
    } else {
      axis.each_filled_slot([&](int slot) {
        const bool was = root.index > 0 && axis.holds(root.index - 2, slot);
        if (was != axis.holds(root.index, slot)) add(slots, slot, !was);
      });
    }
    plane.cumulate(slots, table);
  }

  // Makes rest() the table of the patients who fail the condition.
  void find_rest(const Plane& plane) { subtract(plane, part(kEveryone), table(), part(kRest)); }
  const V* rest() const { return part(kRest); }
  // Both sides of a split of this axis together.
  const V* valued(Axis axis) const { return part(axis.gaps ? kValued : kEveryone); }

 private:
  // With many patients, picking out those of one slot misses the cache. One pass in their own
  // order then fills a plane for every slot.
  void fill_layers(const Plane& plane, const Grid& grid, int covariate) {
    constexpr std::size_t kMostCells = 2048, kLeastPatients = 4096;
    const std::size_t size = plane.cells, all = size * grid.axes[covariate].width();
    has_layers_ = all <= kMostCells && grid.n > kLeastPatients;
    if (!has_layers_) return;
    layers_.assign(all, V{});
    V* layers = layers_.data();
    const Slot* slots = grid.column(covariate);
    const V* weights = weights_;
    const std::uint32_t* cells = cells_;
#pragma GCC unroll 4
    for (std::size_t i = 0, n = grid.n; i < n; ++i)
      layers[slots[i] * size + cells[i]] += weights[i];
  }

  static void subtract(const Plane& plane, const V* whole, const V* some, V* rest) {
    const std::size_t cells = plane.cells;
    for (std::size_t cell = 0; cell < cells; ++cell) rest[cell] = whole[cell] - some[cell];
  }

  enum Part { kSlots, kTable, kEveryone, kValued, kRest, kParts };
  V* part(Part which) const { return store_.data() + which * capacity_; }

  Buffer<V> store_;
  std::size_t capacity_;
  std::vector<V> layers_;
  bool has_layers_ = false;
  const V* weights_ = nullptr;
  const std::uint32_t* cells_ = nullptr;
};

}  // namespace pyitr::search
