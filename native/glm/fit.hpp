// Fits one model to one design under many sets of weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/parallel.hpp"
#include "common/vector.hpp"

namespace pyitr::glm {

enum class Family { gaussian, binomial, poisson, cox };

enum Status : std::uint8_t { converged = 0, separated = 1, unfinished = 2 };

// A row-major matrix with a row for each fit, with one row that all fits share, or with none.
template <class T>
struct PerFit {
  const T* values = nullptr;
  std::size_t rows = 0, width = 0;

  bool empty() const { return rows == 0; }
  const T* operator[](std::size_t fit) const { return values + (rows > 1 ? fit * width : 0); }
};

struct Problem {
  Family family = Family::binomial;
  std::size_t n = 0, p = 0, fits = 0;
  const double* x = nullptr;  // n by p, row-major
  PerFit<double> y;
  std::span<const double> offset;
  // Cox only. Rows go stratum by stratum, and within each from the latest time to the earliest.
  std::span<const double> time, strata;

  PerFit<double> weights;
  // Fit f ignores rows left_out[left_out_starts[f]] to left_out[left_out_starts[f + 1] - 1].
  std::span<const std::int64_t> left_out_starts, left_out;
  PerFit<std::uint8_t> columns;  // those marked 0 are not in the model

  std::span<const double> ridge;
  bool firth = false;
  PerFit<double> start;
  std::span<const double> cold_start;  // for fits that would otherwise depend on `start`
  PerFit<double> held;                 // a contrast that stays at its value in `start`
  double tolerance = 1e-9;             // on the root mean square change of the linear predictor
  int max_iterations = 200;
  bool covariance = false;

  bool starts_stratum(std::size_t row) const {
    return !strata.empty() && strata[row] != strata[row - 1];
  }
};

struct Fits {
  std::vector<double> coefficients, objective, covariance;
  std::vector<std::uint8_t> status, aliased;
};

// Costs n p^2 a fit and iteration. The result depends on neither the threads nor the instruction
// set.
Fits fit(const Problem& problem, const Execution& execution);

}  // namespace pyitr::glm
