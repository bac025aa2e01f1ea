// Binned covariates, and the conditions and boxes that they allow.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace pyitr::search {

using Slot = std::uint16_t;

// One covariate. Each patient is in a slot. Once sums by slot are cumulated, slot s < splits holds
// the first side of split s, slot `splits` all who have a value, and the last slot everyone.
// Condition 2s is the first side of split s and 2s + 1 the second; a gap fails both.
struct Axis {
  enum Kind {
    ordered,  // slot l is bin l; split s is "bin <= s"
    subsets,  // split s is the levels in the bits of s + 1; the last level is in slot `splits`
    singles,  // split s is level s alone
  };
  Kind kind = ordered;
  int splits = 0;
  bool gaps = false;

  int width() const { return splits + 1 + gaps; }
  int conditions() const { return 2 * splits; }

  // The conditions that divide everyone in different ways: both sides only if there are gaps.
  int tests() const { return gaps ? conditions() : splits; }
  int condition_of(int test) const { return gaps ? test : 2 * test; }

  bool holds(int condition, int slot) const {
    if (slot > splits) return false;
    const int split = condition / 2;
    const bool first = kind == ordered   ? slot <= split
                       : kind == singles ? slot == split
                                         : ((split + 1) & (slot + 1)) != 0;
    return first != (condition % 2 == 1);
  }

  // The slots that patients with a value can be in.
  template <class Visit>
  void each_filled_slot(Visit&& visit) const {
    if (kind == subsets) {
      for (int slot = 0; slot <= splits; slot = 2 * slot + 1) visit(slot);
    } else {
      for (int slot = 0, last = splits; slot <= last; ++slot) visit(slot);
    }
  }

  // Cumulates by calling add(to, from), which must add slot `from` to slot `to`.
  template <class Add>
  void cumulate(Add&& add) const {
    if (kind == ordered) {
      for (int slot = 1; slot <= splits; ++slot) add(slot, slot - 1);
    } else if (kind == singles) {
      for (int slot = 0; slot < splits; ++slot) add(splits, slot);
    } else {
      for (int levels = 3; levels <= splits; ++levels) {
        const int rest = levels & (levels - 1);
        if (rest == 0) continue;
        add(levels - 1, rest - 1);
        add(levels - 1, levels - rest - 1);
      }
      add(splits, splits - 1);
    }
    if (gaps) add(splits + 1, splits);
  }
};

// Stands for "no covariate" wherever a covariate's index is expected.
constexpr int kNone = -1;

struct Grid {
  std::size_t n = 0;
  std::vector<Axis> axes;
  const Slot* slots = nullptr;  // covariates by patients

  int size() const { return static_cast<int>(axes.size()); }
  Axis axis(int covariate) const { return covariate == kNone ? Axis{} : axes[covariate]; }
  const Slot* column(int covariate) const { return slots + covariate * n; }
};

struct Condition {
  int covariate = kNone;
  int index = 0;
  auto operator<=>(const Condition&) const = default;
};

// The tests of the first `covariates` covariates, numbered in column order.
class Tests {
 public:
  Tests(const Grid& grid, int covariates);

  int size() const { return static_cast<int>(conditions_.size()); }
  int before(int covariate) const { return starts_[covariate]; }
  Condition operator[](int test) const { return test == kNone ? Condition{} : conditions_[test]; }

 private:
  std::vector<Condition> conditions_;
  std::vector<int> starts_{0};
};

// Conditions in column order. Unused places come last and have no covariate.
using Box = std::array<Condition, 3>;

inline int box_size(const Box& box) {
  return (box[0].covariate != kNone) + (box[1].covariate != kNone) + (box[2].covariate != kNone);
}

// Clears the flag of each patient who fails the condition.
void keep_members(const Grid& grid, Condition condition, std::uint8_t* flags);

// Sets a flag for each patient: 1 inside the box, 0 outside.
void mark_members(const Grid& grid, const Box& box, std::uint8_t* flags);

// A well-mixed number for a patient. Sums of them tell sets of patients apart.
inline std::uint64_t patient_hash(std::uint64_t patient) {
  std::uint64_t x = (patient + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// The unit of work: the boxes that end in these two covariates. `second` may be kNone.
struct Pair {
  int first;
  int second;
};

// The box of a root, which may have no covariate, and a condition on each covariate of the pair.
inline Box make_box(Condition root, Pair pair, int row, int column) {
  const Condition first{pair.first, row};
  const Condition second = pair.second == kNone ? Condition{} : Condition{pair.second, column};
  return root.covariate == kNone ? Box{first, second, Condition{}} : Box{root, first, second};
}

// Pairs for a search of this depth, the shallow boxes first. With `parts` > 1, one share of them.
std::vector<Pair> covariate_pairs(const Grid& grid, int depth, int part = 0, int parts = 1);

}  // namespace pyitr::search
