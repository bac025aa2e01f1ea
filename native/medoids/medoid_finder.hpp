// The exact medoids of two clusters, without a matrix of dissimilarities.
#pragma once

#include <array>
#include <optional>

#include "medoids/gap_sums.hpp"

namespace pyitr::medoids {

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

  // The covariates for the calls that follow.
  void use(Subset subset);

  // Of each side, the first row with the least total. Neither side may be empty.
  Medoids find(std::span<const Side> sides);

  // Everyone's dissimilarity from a side's medoid.
  const Distances& distances(Side side, Row medoid);

 private:
  enum class From { nothing, start };

  struct Measured {
    std::optional<Row> patient;
    Distances distances;
  };

  template <class Weight>
  void sum_differences(From from, std::span<const Row> sources, Weight weight,
                       std::span<const Row> targets, std::vector<double>& sums);
  Pair on_side(Row row) const;
  Row first_least(Side side, double tie) const;
  void sum_plain(std::span<const Row> moved);
  void sum_weighted();
  void count_observed();
  void bound_totals(std::span<const Row> moved);
  Row settle(Side side, double tie);
  double total_alike(Side side);
  double total_from(const Distances& distances, Side side) const;
  void measure(Row patient, Distances& distances);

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
  bool has_gaps_ = false;
  std::optional<GapSums> gap_sums_;
  std::array<Measured, 2> likeliest_;  // by side; kept, as it is usually the medoid
  Distances distances_;
};

}  // namespace pyitr::medoids
