#include "medoids/gower.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pyitr::medoids {

void Distances::measure(const Values& values, Subset subset, const double* point,
                        std::size_t stride) {
  const std::size_t n = values.patients;
  mean.assign(n, 0.0);
  shared.assign(n, 0.0);
  double* __restrict total = mean.data();
  double* __restrict count = shared.data();
  for (const auto covariate : subset) {
    const double* __restrict column = values.column(covariate);
    const double centre = point[covariate * stride];
    if (std::isnan(centre)) continue;
    for (std::size_t row = 0; row < n; ++row) {
      const double difference = std::abs(column[row] - centre);
      const double known = std::isnan(difference) ? 0.0 : 1.0;
      total[row] += difference < known ? difference : known;
      count[row] += known;
    }
  }
  for (std::size_t row = 0; row < n; ++row) {
    const double none = count[row] == 0.0 ? 1.0 : 0.0;
    total[row] = (total[row] + none) / (count[row] + none);
  }
}

Table::Table(const Values& scaled, std::span<const bool> nominal, Pulse& pulse) : values(scaled) {
  std::vector<std::pair<double, Row>> sorted;
  for (std::size_t index = 0; index < values.covariates; ++index) {
    Covariate covariate{nominal[index], {}, std::vector<std::uint32_t>(values.patients), {}};
    const double* column = values.column(index);
    sorted.clear();
    for (Row row = 0; row < values.patients; ++row) {
      if (std::isnan(column[row])) {
        covariate.missing.push_back(row);
      } else {
        sorted.emplace_back(column[row], row);
      }
    }
    std::ranges::sort(sorted, {}, &std::pair<double, Row>::first);
    std::uint32_t count = 0;
    for (const auto& [value, row] : sorted) {
      if (count == 0 || value != covariate.levels.back()) {
        covariate.levels.push_back(value);
        ++count;
      }
      covariate.codes[row] = count - 1;
    }
    for (const Row row : covariate.missing) covariate.codes[row] = count;
    covariates.push_back(std::move(covariate));
    pulse.spend(16 * values.patients);
  }
}

}  // namespace pyitr::medoids
