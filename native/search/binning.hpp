// Cuts a numeric covariate into bins.
#pragma once

#include <vector>

#include "common/vector.hpp"
#include "search/grid.hpp"

namespace pyitr::search {

// Any cut from below[s] up to, but not at, above[s] makes split s.
struct Cuts {
  std::vector<double> below, above;
  bool gaps = false;
};

// The j / (count + 1) quantiles by the inverted distribution function, or every value if there are
// at most count + 1. `sorted` has its NaNs last. Cuts that split no one off are left out.
Cuts quantile_cuts(const double* sorted, std::size_t n, std::size_t count);

// Each value's slot on an ordered axis with these increasing cuts.
void assign_slots(const double* values, std::size_t n, const std::vector<double>& cuts,
                  Slot* slots);

}  // namespace pyitr::search
