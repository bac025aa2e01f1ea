#include "search/roots.hpp"

#include <numeric>

namespace pyitr::search {

namespace {

std::vector<Condition> all_tests(const Grid& grid, int covariates) {
  std::vector<Condition> tests;
  for (int covariate = 0; covariate < covariates; ++covariate) {
    const Axis axis = grid.axes[covariate];
    for (int test = 0; test < axis.tests(); ++test)
      tests.push_back({covariate, axis.condition_of(test)});
  }
  return tests;
}

}  // namespace

Roots::Roots(const Grid& grid, int covariates) : Roots(grid, all_tests(grid, covariates)) {}

Roots::Roots(const Grid& grid, const std::vector<Condition>& chosen)
    : n_(grid.n), conditions_(1), starts_(grid.size() + 1) {
  conditions_.insert(conditions_.end(), chosen.begin(), chosen.end());
  starts_[0] = 1;
  for (const Condition& condition : chosen) ++starts_[condition.covariate + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  bits_.resize((size() + 31) / 32 * n_);
  std::fill_n(bits_.begin(), n_, 1u);

  std::vector<std::uint32_t> of_slot;
  for (int covariate = 0; covariate < grid.size(); ++covariate) {
    const Axis axis = grid.axes[covariate];
    const Slot* slots = grid.column(covariate);
    for (int lane = starts_[covariate]; lane < starts_[covariate + 1];) {
      std::uint32_t* words = bits_.data() + lane / 32 * n_;
      of_slot.assign(axis.width(), 0);
      do {
        axis.each_filled_slot([&](int slot) {
          of_slot[slot] |= std::uint32_t{axis.holds(conditions_[lane].index, slot)} << bit(lane);
        });
      } while (++lane < starts_[covariate + 1] && lane % 32 != 0);
      for (std::size_t i = 0; i < n_; ++i) words[i] |= of_slot[slots[i]];
    }
  }
}

}  // namespace pyitr::search
