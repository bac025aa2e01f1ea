#include "search/grid.hpp"

#include <algorithm>

namespace pyitr::search {

Tests::Tests(const Grid& grid, int covariates) {
  for (int covariate = 0; covariate < grid.size(); ++covariate) {
    const Axis axis = grid.axes[covariate];
    for (int test = 0; covariate < covariates && test < axis.tests(); ++test) {
      conditions_.push_back({covariate, axis.condition_of(test)});
    }
    starts_.push_back(size());
  }
}

void keep_members(const Grid& grid, Condition condition, std::uint8_t* __restrict flags) {
  const Axis axis = grid.axes[condition.covariate];
  const Slot* __restrict slots = grid.column(condition.covariate);
  const std::size_t n = grid.n;
  // Axis::holds in 16-bit arithmetic, a loop for each kind, so that the compiler vectorises it.
  const auto split = static_cast<Slot>(condition.index / 2), last = static_cast<Slot>(axis.splits);
  const bool second = condition.index % 2;
  auto keep = [&](auto first) {
    for (std::size_t i = 0; i < n; ++i) flags[i] &= (slots[i] <= last) & (first(slots[i]) ^ second);
  };
  if (axis.kind == Axis::ordered) {
    keep([=](Slot slot) { return slot <= split; });
  } else if (axis.kind == Axis::singles) {
    keep([=](Slot slot) { return slot == split; });
  } else {
    keep([=](Slot slot) { return static_cast<Slot>((slot + 1) & (split + 1)) != 0; });
  }
}

void mark_members(const Grid& grid, const Box& box, std::uint8_t* flags) {
  std::fill_n(flags, grid.n, std::uint8_t{1});
  for (int place = 0; place < box_size(box); ++place) keep_members(grid, box[place], flags);
}

std::vector<Pair> covariate_pairs(const Grid& grid, int depth, int part, int parts) {
  std::vector<Pair> pairs;
  std::size_t seen = 0;
  auto add = [&](int first, int second) {
    if (seen++ % parts == static_cast<std::size_t>(part)) pairs.push_back({first, second});
  };
  for (int first = 0; depth > 0 && first < grid.size(); ++first) add(first, kNone);
  for (int second = 2; depth == 3 && second < grid.size(); ++second) {
    for (int first = second - 1; first > 0; --first) add(first, second);
  }
  return pairs;
}

}  // namespace pyitr::search
