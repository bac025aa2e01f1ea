// Sums of many replicates' values over the cells of one-way and two-way tables of patients.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/parallel.hpp"

namespace pyitr::tables {

struct Tables {
  const std::uint8_t* bins;  // covariates by patients
  std::size_t patients;
  // Two covariates for each table. A patient's cell is stride * first bin + second bin, so a
  // stride of 0 makes one-way tables.
  std::span<const std::int32_t> covariates;
  std::size_t stride;
  std::size_t cells;
};

// `values` is replicates by patients. The result is tables by cells by replicates.
std::vector<float> cell_sums(const Tables& tables, const float* values, std::size_t replicates,
                             const Execution& execution);

// Boxes of two-way tables: each side of the first covariate with each side of the second.
struct Boxes {
  const float* sides;  // covariates by sides by bins: 1 if the bin is on that side, else 0
  std::size_t sides_each;
  const float* factors;  // tables by boxes, as are the weights
  const float* weights;
};

// For each replicate, the total over boxes of weight * exp(factor * sum^2). The exponent stops
// at 80, so that the total is finite.
std::vector<double> exponential_totals(const Tables& tables, const Boxes& boxes,
                                       const float* values, std::size_t replicates,
                                       const Execution& execution);

}  // namespace pyitr::tables
