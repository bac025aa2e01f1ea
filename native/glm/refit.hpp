// Refits a binomial or Poisson model to resamples, as closely as a resample's own noise warrants.
#pragma once

#include "glm/fit.hpp"

namespace pyitr::glm {

// The fit at `Problem::start`, around which the resamples scatter.
struct Centre {
  const double* information;  // p by p
  const double* inverse;
  const double* leverages;  // for one copy of each row; zeros without Firth's penalty
};

struct Refits {
  std::vector<double> coefficients;
  std::vector<std::uint8_t> settled;  // 0 where a resample needs the care of `fit`
};

// Reads x, y, offset, weights, firth, start and tolerance. It stops after a Newton step that moves
// no contrast by more than `tolerance` standard errors. Works in single precision.
Refits refit(const Problem& problem, const Centre& centre, const Execution& execution);

}  // namespace pyitr::glm
