#include "search/roots.hpp"

namespace pyitr::search {

Roots::Roots(const Grid& grid, int covariates) : n_(grid.n), conditions_(1), starts_{1} {
  for (int covariate = 0; covariate < covariates; ++covariate) {
    const Axis axis = grid.axes[covariate];
    for (int index = 0; index < axis.conditions(); index += axis.gaps ? 1 : 2) {
      conditions_.push_back({covariate, index});
    }
    starts_.push_back(size());
  }
  bits_.resize((size() + 31) / 32 * n_);
  std::fill_n(bits_.begin(), n_, 1u);

  std::vector<std::uint32_t> of_slot;
  for (int covariate = 0; covariate < covariates; ++covariate) {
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
