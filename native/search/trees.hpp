// The exact best tree of depth up to 3, with an arm for each leaf.
#pragma once

#include <array>
#include <vector>

#include "common/parallel.hpp"
#include "search/problem.hpp"

namespace pyitr::search {

// Node k sends those who meet its condition to node 2k + 1, and all others to node 2k + 2. A leaf
// has no covariate, and its `index` is the arm.
using Tree = std::array<Condition, 15>;

struct RankedTree {
  Tree tree;
  double gain;  // the sum of scores under the tree, less that under arm 0
};

// The best tree for each first split, and the single arms: the `top` best that differ in who gets
// which arm. Ties go to fewer splits, then to column order. `scores` is patients by arms.
std::vector<RankedTree> best_trees(const Problem& problem, const double* scores, std::size_t top,
                                   const Execution& execution);

// The best tree for each replicate's scores, in lanes of half the width.
std::vector<RankedTree> replicate_trees(const Problem& problem, const double* scores,
                                        std::size_t replicates, const Execution& execution);

// Writes each patient's arm.
void assign_arms(const Grid& grid, const Tree& tree, std::uint8_t* arms);

}  // namespace pyitr::search
