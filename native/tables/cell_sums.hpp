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

}  // namespace pyitr::tables
