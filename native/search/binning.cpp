#include "search/binning.hpp"

#include <algorithm>
#include <cmath>

namespace pyitr::search {

Cuts quantile_cuts(const double* sorted, std::size_t n, std::size_t count) {
  const double* end = std::partition_point(sorted, sorted + n, [](double x) { return x == x; });
  const auto valued = static_cast<std::size_t>(end - sorted);
  Cuts cuts{{}, {}, valued < n};
  auto cut_after = [&](const double* at) {
    const double* next = std::upper_bound(at, end, *at);
    if (next != end && (cuts.below.empty() || cuts.below.back() != *at)) {
      cuts.below.push_back(*at);
      cuts.above.push_back(*next);
    }
    return next;
  };
  for (const double* at = sorted; at != end && cuts.below.size() <= count;) at = cut_after(at);
  if (cuts.below.size() <= count) return cuts;
  cuts.below.clear();
  cuts.above.clear();
  for (std::size_t j = 1; j <= count; ++j)
    cut_after(sorted + (valued * j + count) / (count + 1) - 1);
  return cuts;
}

void assign_slots(const double* values, std::size_t n, const std::vector<double>& cuts,
                  Slot* slots) {
  if (cuts.size() > 32) {
    for (std::size_t i = 0; i < n; ++i) {
      const auto below = std::lower_bound(cuts.begin(), cuts.end(), values[i]) - cuts.begin();
      slots[i] = static_cast<Slot>(std::isnan(values[i]) ? cuts.size() + 1 : below);
    }
    return;
  }
  // Few cuts are quicker counted than searched. A NaN is at or below none, not even infinity.
  constexpr std::size_t kTile = 256;
  for (std::size_t start = 0; start < n; start += kTile) {
    const std::size_t count = std::min(kTile, n - start);
    const double* tile = values + start;
    std::int64_t passed[kTile];
    for (std::size_t i = 0; i < count; ++i) passed[i] = !(tile[i] <= HUGE_VAL);
    for (const double cut : cuts) {
      for (std::size_t i = 0; i < count; ++i) passed[i] += !(tile[i] <= cut);
    }
    for (std::size_t i = 0; i < count; ++i) slots[start + i] = static_cast<Slot>(passed[i]);
  }
}

}  // namespace pyitr::search
