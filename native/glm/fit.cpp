#include "glm/fit.hpp"

#include "glm/cox_likelihood.hpp"
#include "glm/glm_likelihood.hpp"
#include "glm/newton.hpp"

namespace pyitr::glm {
namespace {

// Whole vectors of fits, enough to repay a task's buffers and few enough to answer an interrupt.
std::size_t fits_per_task(const Problem& problem) {
  constexpr std::size_t kWidest = 8, kOperations = 4'000'000;
  const std::size_t cost = problem.n * (problem.p * problem.p + 64);
  return kWidest * std::clamp<std::size_t>(kOperations / cost, 1, 16);
}

template <template <class> class Likelihood>
void run(const Problem& problem, const Execution& execution, Fits& fits) {
  const Design design(problem);
  const std::size_t size = fits_per_task(problem);
  parallel_for((problem.fits + size - 1) / size, execution, [&](std::size_t task, int) {
    using V = Vector<double>;
    Newton<V, Likelihood<V>> newton(problem, design);
    const std::size_t end = std::min(problem.fits, (task + 1) * size);
    for (std::size_t first = task * size; first < end; first += kLanes<V>) {
      newton.solve(first, fits);
    }
  });
}

}  // namespace

Fits fit(const Problem& problem, const Execution& execution) {
  Fits fits;
  fits.coefficients.resize(problem.fits * problem.p);
  fits.aliased.resize(problem.fits * problem.p);
  fits.objective.resize(problem.fits);
  fits.status.resize(problem.fits);
  fits.covariance.resize(problem.covariance ? problem.fits * problem.p * problem.p : 0);
  if (problem.family == Family::cox) {
    run<CoxLikelihood>(problem, execution, fits);
  } else {
    run<GlmLikelihood>(problem, execution, fits);
  }
  return fits;
}

}  // namespace pyitr::glm
