// Splits the patients on many subsets of covariates, and scores each split on relapse.
#pragma once

#include "common/parallel.hpp"
#include "medoids/gower.hpp"

namespace pyitr::medoids {

// Good-outcome patients whose relapse is known. Bit b of a bit set stands for rows[b].
struct FollowUp {
  std::span<const Row> rows;
  std::span<const std::uint64_t> relapses;  // bit sets: the observed one, then its shuffles
  std::size_t min_group;                    // at least 1; a smaller GE or GI has no gap

  std::size_t words() const { return (rows.size() + 63) / 64; }
};

struct Scores {
  // For each subset: the followed patients in GI, their relapses, and the relapse rate of GI less
  // that of GE (NaN if a group is too small).
  std::vector<std::uint32_t> patients, relapses;
  std::vector<double> gaps;
  // For each shuffle: the largest gap of any subset.
  std::vector<double> chance_gaps;
};

// Bit k of a subset is covariate k.
Scores score_subsets(const Table& table, std::span<const bool> good,
                     std::span<const std::uint32_t> subsets, const FollowUp& follow_up,
                     const Execution& execution);

}  // namespace pyitr::medoids
