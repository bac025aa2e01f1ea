// The two sums that bound a patient's total dissimilarity when values are missing, in one pass.
#pragma once

#include "medoids/gower.hpp"

namespace pyitr::medoids {

// With s a pair's summed differences and w its shared covariates, these are sum(s) and sum(s w)
// over the patients on one's own side. Lane l + 1 of each histogram counts only those who have
// covariate l, and lane 0 everyone, so the histograms of the starting sides serve every subset.
class GapSums {
 public:
  // Single precision and a lane for each covariate suit small tables only.
  static bool suits(const Table& table);

  GapSums(const Table& table, std::span<const bool> good);

  // `moved` lists the good patients who are now ineffective. Rounding is allowed for: `plain` is
  // never too high, and `weighted` never too low.
  void find(Subset subset, std::span<const Side> sides, std::span<const Row> moved,
            std::span<double> plain, std::span<double> weighted);

 private:
  using V = Vector<float>;
  static constexpr int kParts = 16 / kLanes<V>;
  struct Lanes {
    V parts[kParts];
  };

  const Table& table_;
  const std::size_t n_, chunks_;     // of 16 lanes
  std::vector<std::size_t> starts_;  // where each covariate's levels begin
  std::vector<Lanes> present_;       // by chunk, then by patient
  std::vector<Lanes> first_, now_;   // spreads by level and side: by chunk at the start, and now
  std::vector<V> mass_, spread_;
  std::vector<std::uint32_t> places_;  // by covariate, then by patient: twice the level's place
};

}  // namespace pyitr::medoids
