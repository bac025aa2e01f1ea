// Patients as Gower's dissimilarity sees them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/parallel.hpp"
#include "common/vector.hpp"

namespace pyitr::medoids {

using Row = std::uint32_t;
using Subset = std::span<const std::uint32_t>;  // positions of covariates

enum Side : std::uint32_t { kEffective, kIneffective };

// Dissimilarities this close are tied. Rounding alone must not break a tie such as 0.1 + 0.2
// against 0.3, or the two middle patients of an even group.
inline constexpr double kTie = 1e-11;

// Covariates by patients, NaN for missing. Numbers are scaled to [0, 1] and nominal levels are
// whole codes, so that min(|a - b|, 1) is the difference on either kind.
struct Values {
  const double* data;
  std::size_t covariates;
  std::size_t patients;

  const double* column(std::size_t covariate) const { return data + covariate * patients; }
};

// Every patient's dissimilarity from one point. With no covariate in common it is 1.
struct Distances {
  std::vector<double> mean;
  std::vector<double> shared;  // covariates that both have

  // The point's value of covariate k is point[k * stride].
  void measure(const Values& values, Subset subset, const double* point, std::size_t stride);
};

// The values with each covariate sorted into its distinct levels.
struct Table {
  struct Covariate {
    bool nominal;
    std::vector<double> levels;        // ascending
    std::vector<std::uint32_t> codes;  // by patient; one past the last level if missing
    std::vector<Row> missing;
  };

  Table(const Values& scaled, std::span<const bool> nominal, Pulse& pulse);

  Values values;
  std::vector<Covariate> covariates;
};

}  // namespace pyitr::medoids
