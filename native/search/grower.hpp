// Completes a tree of which a scan has named the first two levels, by plain passes over patients.
#pragma once

#include <vector>

#include "search/forks.hpp"
#include "search/trees.hpp"

namespace pyitr::search {

// A tree, with the value of each side of its root.
struct Grown {
  Tree tree;
  std::array<std::int64_t, 2> values{};

  // Replaces one side of the root by that of another tree.
  void graft(const Grown& other, int side) {
    for (int width = 1; width <= 4; width *= 2) {
      const int first = 2 * width - 1 + side * width;
      std::copy_n(other.tree.begin() + first, width, tree.begin() + first);
    }
    values[side] = other.values[side];
  }
};

template <class T>
class Grower {
 public:
  Grower(const Problem& problem, const Tests& tests, const Gains<T>& gains)
      : problem_(problem), grid_(problem.grid), tests_(tests), gains_(gains) {}

  // The best arms, and at depth 3 the best last splits. Of those that tie it takes the first.
  Grown grow(const Fork& fork) {
    const std::array seconds{tests_[fork.branches[0].test], tests_[fork.branches[1].test]};
    place_patients(tests_[fork.test], seconds);
    std::array<Subtree, kRegions> best;
    add_up(kNone);
    for (int region = 0; region < kRegions; ++region) {
      const Leaf leaf = best_leaf([&](int channel) { return sum(0, region, channel); });
      best[region] = {leaf.value, {kNone, leaf.arm}, {}};
    }
    for (int covariate = 0; problem_.depth == 3 && covariate < grid_.size(); ++covariate) {
      add_up(covariate);
      for (int region = 0; region < kRegions; ++region) {
        if (seconds[region / 2].covariate != kNone) try_splits(covariate, region, best[region]);
      }
    }

    Grown grown{{tests_[fork.test]}};
    for (int side = 0; side < 2; ++side) {
      if (seconds[side].covariate == kNone) {
        grown.tree[1 + side] = best[2 * side].top;
        grown.values[side] = best[2 * side].value;
        continue;
      }
      grown.tree[1 + side] = seconds[side];
      grown.values[side] = best[2 * side].value + best[2 * side + 1].value - 1;
      for (const int region : {2 * side, 2 * side + 1}) {
        grown.tree[3 + region] = best[region].top;
        std::copy_n(best[region].leaves.begin(), 2, grown.tree.begin() + 7 + 2 * region);
      }
    }
    return grown;
  }

 private:
  static constexpr int kRegions = 4;
  static constexpr std::int64_t kNotAllowed = kForbidden<std::int64_t>;

  struct Leaf {
    std::int64_t value;
    int arm;
  };

  struct Subtree {
    std::int64_t value;
    Condition top;                    // a split, or an arm
    std::array<Condition, 2> leaves;  // under a split
  };

  void place_patients(Condition root, const std::array<Condition, 2>& seconds) {
    const auto members = [&](Condition condition) {
      std::vector<std::uint8_t> flags(grid_.n, 1);
      if (condition.covariate != kNone) keep_members(grid_, condition, flags.data());
      return flags;
    };
    const auto first = members(root), if_yes = members(seconds[0]), if_no = members(seconds[1]);
    std::uint8_t* places = places_.data();
    for (std::size_t i = 0, n = grid_.n; i < n; ++i) {
      places[i] =
          static_cast<std::uint8_t>(3 - first[i] * (2 + if_yes[i]) - (1 - first[i]) * if_no[i]);
    }
  }

  // Cumulated sums by channel, slot and region. The channels are the gain of each arm after the
  // first and then, under limits, the patients who had no arm and those who had each arm.
  void add_up(int covariate) {
    const Axis axis = grid_.axis(covariate);
    const std::size_t n = grid_.n, cells = cells_in_channel_ = kRegions * axis.width();
    std::uint32_t* cell = cells_.data();
    const std::uint8_t* places = places_.data();
    if (covariate == kNone) {
      std::copy_n(places, n, cell);
    } else {
      const Slot* slots = grid_.column(covariate);
      for (std::size_t i = 0; i < n; ++i) cell[i] = kRegions * slots[i] + places[i];
    }
    sums_.assign(cells * (limited_ ? 2 * arms_ : arms_ - 1), 0);
    std::int64_t* sums = sums_.data();
    for (int arm = 1; arm < arms_; ++arm, sums += cells) {
      const T* gains = gains_.of(arm);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < n; ++i) sums[cell[i]] += gains[i];
    }
    const int* received = problem_.counts_arms() ? problem_.limits.received.data() : nullptr;
    for (std::size_t i = 0; limited_ && i < n; ++i) {
      ++sums[(received ? received[i] + 1 : 0) * cells + cell[i]];
    }
    for (sums = sums_.data(); sums < sums_.data() + sums_.size(); sums += cells) {
      axis.cumulate([sums](int to, int from) {
        for (int at = 0; at < kRegions; ++at)
          sums[kRegions * to + at] += sums[kRegions * from + at];
      });
    }
  }

  std::int64_t sum(int slot, int region, int channel) const {
    return sums_[channel * cells_in_channel_ + kRegions * slot + region];
  }

  template <class Sum>
  Leaf best_leaf(Sum&& sum_of) const {
    Leaf best{kNotAllowed, 0};
    std::int64_t size = limited_ ? sum_of(arms_ - 1) : 0;
    for (int arm = 0; arm < arms_; ++arm) {
      const std::int64_t had = limited_ ? sum_of(arms_ + arm) : 0;
      const std::int64_t value = arm == 0 ? 0 : sum_of(arm - 1);
      const bool better = (had >= problem_.limits.min_per_arm) & (value > best.value);
      best = {better ? value : best.value, better ? arm : best.arm};
      size += had;
    }
    return limited_ && size < problem_.limits.min_size ? Leaf{kNotAllowed, 0} : best;
  }

  void try_splits(int covariate, int region, Subtree& best) const {
    const Axis axis = grid_.axes[covariate];
    for (int test = 0; test < axis.tests(); ++test) {
      const int condition = axis.condition_of(test);
      const auto meets = [&](int channel) {
        const std::int64_t first = sum(condition / 2, region, channel);
        return condition % 2 == 0 ? first : sum(axis.splits, region, channel) - first;
      };
      const Leaf yes = best_leaf(meets),
                 no = best_leaf([&](int channel) {
                   return sum(axis.width() - 1, region, channel) - meets(channel);
                 });
      if (yes.value + no.value - 1 <= best.value) continue;
      best = {
          yes.value + no.value - 1, {covariate, condition}, {{{kNone, yes.arm}, {kNone, no.arm}}}};
    }
  }

  const Problem& problem_;
  const Grid& grid_;
  const Tests& tests_;
  const Gains<T>& gains_;
  const int arms_ = problem_.arms;
  const bool limited_ = problem_.limited();
  std::vector<std::uint8_t> places_ = std::vector<std::uint8_t>(grid_.n);  // each one's region
  std::vector<std::uint32_t> cells_ = std::vector<std::uint32_t>(grid_.n);
  std::vector<std::int64_t> sums_;
  std::size_t cells_in_channel_ = 0;
};

}  // namespace pyitr::search
