// Searches many score vectors over the same grid at once, with a replicate in each vector lane.
#pragma once

#include <vector>

#include "common/parallel.hpp"
#include "search/problem.hpp"

namespace pyitr::search {

// By replicate, then by number of conditions (1 to depth), then the least and the greatest.
struct BoxExtremes {
  std::vector<double> sums;  // infinite where no box is allowed
  std::vector<Box> boxes;
};

// `differences` is replicates by patients. Lanes are narrow, so each patient's value is rounded up
// or down without bias, by less than `resolution(n)` times the replicate's sum of absolute values.
//
// The differences are `arm` less `other`. The greatest sum is among the boxes allowed with `arm`
// inside, and the least among those allowed with `other` inside.
BoxExtremes box_extremes(const Problem& problem, const float* differences, std::size_t replicates,
                         int arm, int other, const Execution& execution);

double resolution(std::size_t n);

}  // namespace pyitr::search
