// The best second splits under every root: for one set of scores, with roots in the lanes, or for
// many, with replicates in the lanes.
#pragma once

#include <vector>

#include "search/tree_scan.hpp"

namespace pyitr::search {

// One side of a root: its best value, and the test that splits it, or kNone if it is a leaf.
struct Branch {
  std::int64_t value = 0;
  int test = kNone;
};

// A root, and the branches where its test holds and where it fails.
struct Fork {
  int test = kNone;
  std::array<Branch, 2> branches;

  std::int64_t value() const { return branches[0].value + branches[1].value - 1; }
  // For values from lanes of type T.
  template <class T>
  bool allowed() const {
    return std::min(branches[0].value, branches[1].value) >= kForbidden<T> / 2;
  }
};

// A fork for each test. Of second splits that tie, it has the first.
std::vector<Fork> find_forks(const Problem& problem, const Gains<std::int64_t>& gains,
                             const Execution& execution);

// The value of each side of each root, as a leaf and under each second split.
template <class T>
class BranchValues {
 public:
  BranchValues(const Problem& problem, const Gains<T>& gains, const Execution& execution);

  // Indexed by the second split's test, from kNone.
  T* under(int root, int side) const { return values_.data() + (2 * root + side) * stride_ + 1; }

 private:
  std::size_t stride_;
  Buffer<T> values_;
};

// For each replicate, the best fork by rounded gains. Its test is kNone if none is allowed.
std::vector<Fork> best_forks(const Problem& problem,
                             const std::vector<Gains<std::int32_t>>& replicates,
                             const Execution& execution);

}  // namespace pyitr::search
