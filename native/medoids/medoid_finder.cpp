#include "medoids/medoid_finder.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <limits>
#include <numeric>

namespace pyitr::medoids {

namespace {

constexpr std::size_t kInterleaved = 4, kCachedPatients = 4096;
constexpr Pair kOnSide[] = {{1, 0}, {0, 1}};

// Turns the mass on each level into each level's total difference from that mass.
void spread_mass(const Table::Covariate& covariate, const Pair* mass, Pair* spread) {
  const auto& levels = covariate.levels;
  const std::size_t count = levels.size();
  Pair passed{}, total{};
  spread[0] = spread[count] = total;
  if (covariate.nominal) {
    for (std::size_t at = 0; at < count; ++at) total += mass[at];
    for (std::size_t at = 0; at < count; ++at) spread[at] = total - mass[at];
    return;
  }
  for (std::size_t at = 1; at < count; ++at) {
    passed += mass[at - 1];
    spread[at] = total += passed * (levels[at] - levels[at - 1]);
  }
  passed = total = Pair{};
  for (std::size_t at = count; at-- > 1;) {
    passed += mass[at];
    spread[at - 1] += total += passed * (levels[at] - levels[at - 1]);
  }
}

}  // namespace

MedoidFinder::MedoidFinder(const Table& table, std::span<const bool> good, Pulse& pulse)
    : table_(table),
      pulse_(pulse),
      everyone_(good.size()),
      moved_(good.size()),
      interleaved_(good.size() <= kCachedPatients),
      stride_(good.size() + 1),
      mass_(stride_ * (interleaved_ ? kInterleaved : 1)),
      spread_(mass_.size()),
      totals_(good.size()),
      weighted_(good.size()),
      scratch_(good.size()) {
  std::iota(everyone_.begin(), everyone_.end(), Row{0});
  std::ranges::copy_if(everyone_, std::back_inserter(movable_), [&](Row row) { return good[row]; });
  for (const auto& covariate : table.covariates) {
    auto& mass = start_.emplace_back(covariate.levels.size() + 1);
    for (const Row row : everyone_) mass[covariate.codes[row]] += kOnSide[!good[row]];
    pulse.spend(good.size());
  }
}

Medoids MedoidFinder::find(Subset subset, std::span<const Side> sides) {
  subset_ = subset;
  sides_ = sides;
  std::size_t moved = 0;  // lists those now ineffective, without a branch
  for (const Row row : movable_) {
    moved_[moved] = row;
    moved += sides[row];
  }
  const auto crossing = [](Row) { return kOnSide[kIneffective] - kOnSide[kEffective]; };
  sum_differences(From::start, std::span(moved_).first(moved), crossing, everyone_, totals_);

  const auto effective = static_cast<double>(movable_.size() - moved);
  std::array tie{kTie * effective, kTie * (static_cast<double>(sides.size()) - effective)};
  if (std::ranges::all_of(subset, [&](auto k) { return table_.covariates[k].missing.empty(); })) {
    // The divisor is the same for every pair, so the totals go without it.
    for (double& width : tie) width *= static_cast<double>(subset.size());
  } else {
    bound_totals();
    for (const Side side : {kEffective, kIneffective}) settle_totals(side, tie[side]);
  }
  return {first_least(kEffective, tie[kEffective]), first_least(kIneffective, tie[kIneffective])};
}

Pair MedoidFinder::on_side(Row row) const { return kOnSide[sides_[row]]; }

// Totals are never negative, so their bits sort as they do, and a minimum of integers vectorises.
// A row is put out of the running by setting all its bits but the sign.
Row MedoidFinder::first_least(Side side, double tie) const {
  using Bits = std::int64_t;
  constexpr Bits kLast = std::numeric_limits<Bits>::max();
  const auto n = static_cast<Bits>(totals_.size());
  const double* totals = totals_.data();
  const Side* sides = sides_.data();
  const auto key = [=](Bits row) {
    return std::bit_cast<Bits>(totals[row]) | (-Bits{sides[row] ^ side} & kLast);
  };
  Bits least = kLast, found = kLast;
  for (Bits row = 0; row < n; ++row) least = std::min(least, key(row));
  const auto limit = std::bit_cast<Bits>(std::bit_cast<double>(least) + tie);
  for (Bits row = 0; row < n; ++row) {
    found = std::min(found, row | ((limit - key(row)) >> 63 & kLast));
  }
  return static_cast<Row>(found);
}

// For each target: the sum, over the sources and the covariates that both have, of the source's
// weight on the target's side times their difference. With From::start the sources come on top
// of everyone, with weight 1, on the side where they began.
template <class Weight>
void MedoidFinder::sum_differences(From from, std::span<const Row> sources, Weight weight,
                                   std::span<const Row> targets, std::vector<double>& sums) {
  for (const Row row : targets) sums[row] = 0;
  const Side* sides = sides_.data();
  Subset left = subset_;
  const auto take = [&]<std::size_t Width>(std::integral_constant<std::size_t, Width>) {
    for (; left.size() >= Width; left = left.subspan(Width)) {
      std::array<const std::uint32_t*, Width> codes;
      std::array<Pair*, Width> mass, spread;
      for (std::size_t k = 0; k < Width; ++k) {
        const auto& start = start_[left[k]];
        codes[k] = table_.covariates[left[k]].codes.data();
        mass[k] = &mass_[k * stride_];
        spread[k] = &spread_[k * stride_];
        if (from == From::start) {
          std::ranges::copy(start, mass[k]);
        } else {
          std::fill_n(mass[k], start.size(), Pair{});
        }
      }
      for (const Row row : sources) {
        const Pair amount = weight(row);
        for (std::size_t k = 0; k < Width; ++k) mass[k][codes[k][row]] += amount;
      }
      for (std::size_t k = 0; k < Width; ++k) {
        spread_mass(table_.covariates[left[k]], mass[k], spread[k]);
      }
      for (const Row row : targets) {
        const std::size_t side = sides[row];
        double sum = sums[row];
        for (std::size_t k = 0; k < Width; ++k) sum += spread[k][codes[k][row]][side];
        sums[row] = sum;
      }
      pulse_.spend(Width * everyone_.size());
    }
  };
  // With few levels, each addition to a histogram waits for the last; several at once do not.
  // With many patients the cache matters more, and one at a time is faster.
  if (interleaved_) {
    take(std::integral_constant<std::size_t, kInterleaved>{});
    take(std::integral_constant<std::size_t, 2>{});
  }
  take(std::integral_constant<std::size_t, 1>{});
}

// With s a pair's summed differences and w its shared covariates, Cauchy-Schwarz gives
// sum(s / w) >= sum(s)^2 / sum(s w). Unlike 1 / w, w is a sum over covariates: the source's count,
// less those that only the target lacks. On entry the totals are sum(s).
void MedoidFinder::bound_totals() {
  const auto size = static_cast<double>(subset_.size());
  observed_.assign(everyone_.size(), size);
  for (const auto covariate : subset_) {
    for (const Row row : table_.covariates[covariate].missing) observed_[row] -= 1;
  }
  const auto observed = [&](Row row) { return on_side(row) * observed_[row]; };
  const auto unweighted = [&](Row row) { return on_side(row); };
  sum_differences(From::nothing, everyone_, observed, everyone_, weighted_);
  for (const auto covariate : subset_) {
    const auto& missing = table_.covariates[covariate].missing;
    if (missing.empty()) continue;
    sum_differences(From::nothing, missing, unweighted, missing, scratch_);
    for (const Row row : missing) weighted_[row] -= totals_[row] - scratch_[row];
  }
  constexpr double kBelowRounding = 1 - 1e-8;
  for (const Row row : everyone_) {
    const double sum = totals_[row];
    totals_[row] = sum > 0 ? kBelowRounding * sum * sum / std::max(sum, weighted_[row]) : 0;
  }
  exact_.assign(everyone_.size(), false);
}

// Replaces bounds by exact totals until every bound that is left is out of the running.
void MedoidFinder::settle_totals(Side side, double tie) {
  const auto bound = [&](Row row) { return totals_[row]; };
  members_.clear();
  for (const Row row : everyone_) {
    if (sides_[row] == side) members_.push_back(row);
  }
  double least = measure_patient(std::ranges::min(members_, {}, bound));
  const auto open = [&](Row row) { return !exact_[row] && totals_[row] <= least + tie; };
  candidates_.clear();
  std::ranges::copy_if(members_, std::back_inserter(candidates_), open);
  std::ranges::sort(candidates_, {}, bound);

  for (std::span<const Row> left = candidates_; !left.empty(); left = left.subspan(1)) {
    const Row patient = left.front();
    if (!open(patient)) continue;
    least = std::min(least, measure_patient(patient));

    // Those who lack the same covariates have the same divisor with any one source.
    const auto& shared = distances_.shared;
    alike_.clear();
    std::ranges::copy_if(left, std::back_inserter(alike_), [&](Row row) {
      return shared[row] == observed_[patient] && shared[row] == observed_[row] && open(row);
    });
    constexpr std::size_t kWorthAHistogram = 24;
    if (alike_.size() < kWorthAHistogram) continue;
    const auto weight = [&](Row row) { return on_side(row) / std::max(shared[row], 1.0); };
    sum_differences(From::nothing, members_, weight, alike_, totals_);
    const auto strangers = std::ranges::count(members_, 0.0, [&](Row row) { return shared[row]; });
    for (const Row row : alike_) {
      least = std::min(least, totals_[row] += static_cast<double>(strangers));
      exact_[row] = true;
    }
  }
}

double MedoidFinder::measure_patient(Row patient) {
  const Values& values = table_.values;
  distances_.measure(values, subset_, values.data + patient, values.patients);
  pulse_.spend(values.patients * subset_.size());
  exact_[patient] = true;
  const auto distance = [&](Row row) { return distances_.mean[row]; };
  return totals_[patient] =
             std::transform_reduce(members_.begin(), members_.end(), 0.0, std::plus{}, distance);
}

}  // namespace pyitr::medoids
