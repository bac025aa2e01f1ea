#include "search/roots.hpp"

namespace pyitr::search {

Roots::Roots(const Grid& grid, int covariates)
    : n_(grid.n), tests_(grid, covariates), bits_((size() + 31) / 32 * n_) {
  for (int lane = 0; lane < size(); lane += kBatch) {
    std::uint32_t* words = bits_.data() + lane / 32 * n_;
    for (std::size_t i = 0, n = n_; i < n; ++i) words[i] |= 1u << bit(lane);
  }
  std::vector<std::uint32_t> of_slot;
  for (int covariate = 0; covariate < covariates; ++covariate) {
    const Axis axis = grid.axes[covariate];
    const Slot* slots = grid.column(covariate);
    const int stop = tests_.before(covariate + 1);
    for (int at = tests_.before(covariate); at < stop;) {
      const int word = lane_of(at) / 32;
      of_slot.assign(axis.width(), 0);
      for (; at < stop && lane_of(at) / 32 == word; ++at) {
        const int condition = tests_[at].index, place = bit(lane_of(at));
        axis.each_filled_slot([=, words = of_slot.data()](int slot) {
          words[slot] |= std::uint32_t{axis.holds(condition, slot)} << place;
        });
      }
      std::uint32_t* words = bits_.data() + word * n_;
      for (std::size_t i = 0; i < n_; ++i) words[i] |= of_slot[slots[i]];
    }
  }
}

}  // namespace pyitr::search
