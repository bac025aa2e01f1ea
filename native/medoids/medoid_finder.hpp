// The exact medoids of two clusters, without a matrix of dissimilarities.
#pragma once

#include <array>

#include "medoids/gower.hpp"

namespace pyitr::medoids {

enum Side : std::uint32_t { kEffective, kIneffective };
using Medoids = std::array<Row, 2>;  // by side
using Pair = Vector<double, 16>;     // by side

// Without gaps, a patient's total dissimilarity from a cluster is a sum over covariates, and one
// histogram for each covariate gives it for all patients at once: O(n p). Gaps give each pair its
// own divisor. Then a few histograms bound every total from below, and only the patients whose
// bound could win are measured.
class MedoidFinder {
 public:
  // The `good` patients start on the effective side, and only they change sides.
  MedoidFinder(const Table& table, std::span<const bool> good, Pulse& pulse);

  // Of each side, the first row with the least total. Neither side may be empty.
  Medoids find(Subset subset, std::span<const Side> sides);

 private:
  enum class From { nothing, start };

  template <class Weight>
  void sum_differences(From from, std::span<const Row> sources, Weight weight,
                       std::span<const Row> targets, std::vector<double>& sums);
  Pair on_side(Row row) const;
  Row first_least(Side side, double tie) const;
  void bound_totals();
  void settle_totals(Side side, double tie);
  double measure_patient(Row patient);

  const Table& table_;
  Pulse& pulse_;
  Subset subset_;
  std::span<const Side> sides_;
  std::vector<Row> everyone_, movable_, moved_, members_, candidates_, alike_;
  std::vector<std::vector<Pair>> start_;  // each covariate's histogram before anyone moves
  const bool interleaved_;
  const std::size_t stride_;
  std::vector<Pair> mass_, spread_;  // covariates in hand by levels
  std::vector<double> totals_, observed_, weighted_, scratch_;
  std::vector<bool> exact_;
  Distances distances_;
};

}  // namespace pyitr::medoids
