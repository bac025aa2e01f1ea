#include "glm/fit.hpp"

#include "glm/cox_likelihood.hpp"
#include "glm/glm_likelihood.hpp"
#include "glm/newton.hpp"

namespace pyitr::glm {

Fits fit(const Problem& problem, const Execution& execution) {
  Fits fits;
  fits.coefficients.resize(problem.fits * problem.p);
  fits.aliased.resize(problem.fits * problem.p);
  fits.objective.resize(problem.fits);
  fits.status.resize(problem.fits);
  fits.covariance.resize(problem.covariance ? problem.fits * problem.p * problem.p : 0);

  Pulse pulse(execution);
  const Design<double> design(problem, pulse);
  // The lower triangle of X'X, which measures a step by its effect on the linear predictor.
  std::vector<double> gram(problem.p * problem.p);
  const std::vector<double> ones(kTileRows, 1);
  for (const Tile<double>& tile : design.tiles) {
    tile.add_products(ones.data(), gram.data());
    pulse.spend(tile.work());
  }

  using V = Vector<double>;
  if (problem.family == Family::cox) {
    solve_in_blocks<V, Newton<V, CoxLikelihood<V>>>(problem, fits, execution, design, gram);
  } else {
    solve_in_blocks<V, Newton<V, GlmLikelihood<V>>>(problem, fits, execution, design, gram);
  }
  return fits;
}

}  // namespace pyitr::glm
