// The best branches under every first split: for one set of scores, with root conditions in the
// lanes, or for many, with replicates in the lanes.
#pragma once

#include <vector>

#include "search/tree_scan.hpp"

namespace pyitr::search {

// A fork for each lane of `roots`.
template <class T>
std::vector<Fork> find_forks(const Problem& problem, const Gains<T>& gains, const Roots& roots,
                             const Execution& execution);

// The same for each replicate.
std::vector<std::vector<Fork>> find_forks(const Problem& problem,
                                          const std::vector<Gains<std::int32_t>>& replicates,
                                          const Roots& roots, const Execution& execution);

}  // namespace pyitr::search
