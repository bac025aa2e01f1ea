// Counts rules by value and by covariate. A few such passes, each over a narrower range of values,
// find the top share of all rules without storing any.
#pragma once

#include <vector>

#include "common/parallel.hpp"
#include "search/problem.hpp"

namespace pyitr::search {

constexpr int kBuckets = 4096;

struct Tally {
  // By bucket, from low values to high. `counts` has a column for each covariate, then all rules.
  std::vector<std::int64_t> counts, least, greatest;
  std::int64_t admitted = 0;
};

// Tallies the allowed boxes with values from `low` to `high`. Buckets below the best `wanted` rules
// may be incomplete. With `count_all`, `admitted` is the number of allowed rules of any value.
// `whole` says that these are all the pairs, so the buckets need not match those of other parts.
Tally tally_rules(const Problem& problem, const Gains<std::int64_t>& gains,
                  const std::vector<Pair>& pairs, std::int64_t low, std::int64_t high,
                  std::int64_t wanted, bool count_all, bool whole, const Execution& execution);

}  // namespace pyitr::search
