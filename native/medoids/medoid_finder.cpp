#include "medoids/medoid_finder.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <limits>
#include <numeric>

#include "medoids/spread.hpp"

namespace pyitr::medoids {

namespace {

constexpr std::size_t kInterleaved = 4, kCachedPatients = 4096;
constexpr Pair kOnSide[] = {{1, 0}, {0, 1}};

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
  if (GapSums::suits(table)) gap_sums_.emplace(table, good);
}

void MedoidFinder::use(Subset subset) {
  subset_ = subset;
  has_gaps_ =
      std::ranges::any_of(subset, [&](auto k) { return !table_.covariates[k].missing.empty(); });
  observed_.clear();
  for (Measured& measured : likeliest_) measured.patient.reset();
}

const Distances& MedoidFinder::distances(Side side, Row medoid) {
  Measured& measured = likeliest_[side];
  if (std::exchange(measured.patient, medoid) != medoid) measure(medoid, measured.distances);
  return measured.distances;
}

Medoids MedoidFinder::find(std::span<const Side> sides) {
  sides_ = sides;
  std::size_t moved = 0;  // lists those now ineffective, without a branch
  for (const Row row : movable_) {
    moved_[moved] = row;
    moved += sides[row];
  }
  const auto effective = static_cast<double>(movable_.size() - moved);
  const std::array tie{kTie * effective, kTie * (static_cast<double>(sides.size()) - effective)};
  if (has_gaps_) {
    bound_totals(std::span(moved_).first(moved));
    return {settle(kEffective, tie[kEffective]), settle(kIneffective, tie[kIneffective])};
  }
  // The divisor is the same for every pair, so the totals go without it.
  sum_plain(std::span(moved_).first(moved));
  const auto divisor = static_cast<double>(subset_.size());
  return {first_least(kEffective, tie[kEffective] * divisor),
          first_least(kIneffective, tie[kIneffective] * divisor)};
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

// With s a pair's summed differences, totals_ becomes sum(s).
void MedoidFinder::sum_plain(std::span<const Row> moved) {
  const auto crossing = [](Row) { return kOnSide[kIneffective] - kOnSide[kEffective]; };
  sum_differences(From::start, moved, crossing, everyone_, totals_);
}

// With w a pair's shared covariates, weighted_ becomes sum(s w). Unlike 1 / w, w is a sum over
// covariates: the source's count, less those that only the target lacks.
void MedoidFinder::sum_weighted() {
  count_observed();
  const auto observed = [&](Row row) { return on_side(row) * observed_[row]; };
  const auto unweighted = [&](Row row) { return on_side(row); };
  sum_differences(From::nothing, everyone_, observed, everyone_, weighted_);
  for (const auto covariate : subset_) {
    const auto& missing = table_.covariates[covariate].missing;
    if (missing.empty()) continue;
    sum_differences(From::nothing, missing, unweighted, missing, scratch_);
    for (const Row row : missing) weighted_[row] -= totals_[row] - scratch_[row];
  }
}

void MedoidFinder::count_observed() {
  if (!observed_.empty()) return;
  observed_.assign(everyone_.size(), static_cast<double>(subset_.size()));
  for (const auto covariate : subset_) {
    for (const Row row : table_.covariates[covariate].missing) observed_[row] -= 1;
  }
}

// By Cauchy-Schwarz, sum(s / w) >= sum(s)^2 / sum(s w).
void MedoidFinder::bound_totals(std::span<const Row> moved) {
  if (gap_sums_) {
    gap_sums_->find(subset_, sides_, moved, totals_, weighted_);
    pulse_.spend(4 * subset_.size() * everyone_.size());
  } else {
    sum_plain(moved);
    sum_weighted();
  }
  constexpr double kBelowRounding = 1 - 1e-8, kTiny = 1e-100;
  double* totals = totals_.data();
  const double* weighted = weighted_.data();
  for (std::size_t row = 0, n = totals_.size(); row < n; ++row) {
    const double sum = totals[row] > kTiny ? totals[row] : kTiny;
    totals[row] = kBelowRounding * sum * sum / (sum > weighted[row] ? sum : weighted[row]);
  }
}

// Replaces bounds by exact totals until every bound that is left is out of the running.
Row MedoidFinder::settle(Side side, double tie) {
  const Row likeliest = first_least(side, 0);
  double least = totals_[likeliest] = total_from(distances(side, likeliest), side);
  const auto in_running = [totals = totals_.data(), sides = sides_.data(), side,
                           limit = least + tie](std::size_t row) {
    return std::uint32_t{totals[row] <= limit} & (1 ^ sides[row] ^ side);
  };
  std::uint32_t count = 0;
  for (std::size_t row = 0, n = totals_.size(); row < n; ++row) count += in_running(row);
  if (count == 1) return likeliest;

  candidates_.clear();
  for (const Row row : everyone_) {
    if (in_running(row) && row != likeliest) candidates_.push_back(row);
  }
  std::span<Row> left = candidates_;
  std::ranges::sort(left, {}, [&](Row row) { return totals_[row]; });
  exact_.assign(everyone_.size(), false);
  const auto open = [&](Row row) { return !exact_[row] && totals_[row] <= least + tie; };
  for (; !left.empty(); left = left.subspan(1)) {
    const Row patient = left.front();
    if (!open(patient)) continue;
    measure(patient, distances_);
    exact_[patient] = true;
    least = std::min(least, totals_[patient] = total_from(distances_, side));

    // Those who lack the same covariates have the same divisor with any one source.
    constexpr std::size_t kWorthAHistogram = 6;
    if (left.size() > kWorthAHistogram) {
      count_observed();
      const auto& shared = distances_.shared;
      alike_.clear();
      std::ranges::copy_if(left, std::back_inserter(alike_), [&](Row row) {
        return shared[row] == observed_[patient] && shared[row] == observed_[row] && open(row);
      });
      if (alike_.size() >= kWorthAHistogram) least = std::min(least, total_alike(side));
    }
    if (totals_[patient] == least) {
      likeliest_[side].patient = patient;
      std::swap(likeliest_[side].distances, distances_);
    }
  }
  return first_least(side, tie);
}

// Exact totals for all in alike_, who lack what the patient in distances_ does. Returns the least.
double MedoidFinder::total_alike(Side side) {
  members_.resize(everyone_.size());
  std::size_t count = 0, strangers = 0;
  const double* shared = distances_.shared.data();
  for (const Row row : everyone_) {
    members_[count] = row;
    count += sides_[row] == side;
    strangers += sides_[row] == side && shared[row] == 0;
  }
  const auto weight = [&](Row row) { return kOnSide[side] / std::max(shared[row], 1.0); };
  sum_differences(From::nothing, std::span(members_).first(count), weight, alike_, totals_);
  double least = std::numeric_limits<double>::infinity();
  for (const Row row : alike_) {
    least = std::min(least, totals_[row] += static_cast<double>(strangers));
    exact_[row] = true;
  }
  return least;
}

double MedoidFinder::total_from(const Distances& distances, Side side) const {
  // Eight running sums, in the same order whatever the instruction set.
  constexpr std::size_t kWays = 8;
  double sums[kWays]{};
  const double* mean = distances.mean.data();
  const Side* sides = sides_.data();
  const std::size_t n = sides_.size(), whole = n / kWays * kWays;
  const auto own = [=](std::size_t row) {
    return mean[row] * static_cast<int>(1 ^ sides[row] ^ side);
  };
  for (std::size_t row = 0; row < whole; row += kWays) {
    for (std::size_t way = 0; way < kWays; ++way) sums[way] += own(row + way);
  }
  for (std::size_t row = whole; row < n; ++row) sums[0] += own(row);
  return std::accumulate(sums, sums + kWays, 0.0);
}

void MedoidFinder::measure(Row patient, Distances& distances) {
  const Values& values = table_.values;
  distances.measure(values, subset_, values.data + patient, values.patients);
  pulse_.spend(values.patients * subset_.size());
}

}  // namespace pyitr::medoids
