// The best box rules, exactly.
#pragma once

#include <vector>

#include "common/parallel.hpp"
#include "search/problem.hpp"

namespace pyitr::search {

struct Ranked {
  Rule rule;
  std::int64_t value = 0;
  std::int64_t size = 0;         // patients inside the box
  std::uint64_t assignment = 0;  // a hash of who gets which arm
};

// The `top` best rules among the pairs' boxes and the single arms, best first. Of rules that give
// every patient the same arm, only the simplest is listed.
std::vector<Ranked> best_rules(const Problem& problem, const Gains<std::int64_t>& gains,
                               const std::vector<Pair>& pairs, std::size_t top,
                               const Execution& execution);

// The same choice among given rules, such as the winners of a search's parts.
std::vector<Ranked> rank_rules(const Problem& problem, const Gains<std::int64_t>& gains,
                               const std::vector<Rule>& rules, std::size_t top,
                               const Execution& execution);

}  // namespace pyitr::search
