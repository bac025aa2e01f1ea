// The exact medoids of two clusters, without a matrix of dissimilarities.
#pragma once

#include <array>

#include "medoids/gower.hpp"

namespace pyitr::medoids {

enum Side : std::uint8_t { kEffective, kIneffective };
using Medoids = std::array<Row, 2>;  // by side

// Without gaps, a patient's total dissimilarity from a cluster is a sum over covariates, and one
// histogram for each covariate gives it for all patients at once: O(n p). Gaps give each pair its
// own divisor. Then a few histograms bound every total from below, and only the patients whose
// bound could win are measured.
class MedoidFinder {
 public:
  MedoidFinder(const Table& table, Pulse& pulse);

  // Of each side, the first row with the least total. Neither side may be empty.
  Medoids find(Subset subset, std::span<const Side> sides);

 private:
  using Pair = Vector<double, 16>;  // by side

  template <class Weight>
  void sum_differences(Subset subset, std::span<const Row> sources, Weight weight,
                       std::span<const Row> targets, std::vector<double>& sums);
  void spread(const Table::Covariate& covariate);
  void bound_totals();
  void settle_totals(Side side, double tie);
  double measure_patient(Row patient);

  const Table& table_;
  Pulse& pulse_;
  Subset subset_;
  std::span<const Side> sides_;
  std::vector<Row> everyone_, members_, candidates_, alike_;
  std::vector<double> mass_, spread_;  // bins by sides
  std::vector<double> totals_, observed_, weighted_, scratch_;
  std::vector<bool> exact_;
  Distances distances_;
};

}  // namespace pyitr::medoids
