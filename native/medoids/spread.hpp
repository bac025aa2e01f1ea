// Every level's total difference from a histogram, in two sweeps.
#pragma once

#include "medoids/gower.hpp"

namespace pyitr::medoids {

// Turns the mass on each level into each level's total difference from that mass, lane by lane.
// The entry after the last level is for a missing value, and gets 0.
template <class V>
void spread_mass(const Table::Covariate& covariate, const V* mass, V* spread) {
  const double* levels = covariate.levels.data();
  const std::size_t count = covariate.levels.size();
  const auto gap = [&](std::size_t at) {
    return static_cast<Lane<V>>(levels[at] - levels[at - 1]);
  };
  V passed{}, total{};
  spread[0] = spread[count] = total;
  if (covariate.nominal) {
    for (std::size_t at = 0; at < count; ++at) total += mass[at];
    for (std::size_t at = 0; at < count; ++at) spread[at] = total - mass[at];
    return;
  }
  for (std::size_t at = 1; at < count; ++at) {
    passed += mass[at - 1];
    spread[at] = total += passed * gap(at);
  }
  passed = total = V{};
  for (std::size_t at = count; at-- > 1;) {
    passed += mass[at];
    spread[at - 1] += total += passed * gap(at);
  }
}

}  // namespace pyitr::medoids
