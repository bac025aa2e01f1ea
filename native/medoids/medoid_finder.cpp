#include "medoids/medoid_finder.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

namespace pyitr::medoids {

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr auto kUnweighted = [](Row) { return 1.0; };

}  // namespace

MedoidFinder::MedoidFinder(const Table& table, Pulse& pulse)
    : table_(table),
      pulse_(pulse),
      everyone_(table.values.patients),
      mass_(2 * std::size_t{table.bin_count}),
      spread_(mass_.size()),
      totals_(everyone_.size()),
      weighted_(everyone_.size()),
      scratch_(everyone_.size()) {
  std::iota(everyone_.begin(), everyone_.end(), Row{0});
}

Medoids MedoidFinder::find(Subset subset, std::span<const Side> sides) {
  subset_ = subset;
  sides_ = sides;
  const auto ineffective = static_cast<double>(std::ranges::count(sides, kIneffective));
  std::array tie{kTie * (static_cast<double>(sides.size()) - ineffective), kTie * ineffective};

  sum_differences(subset, everyone_, kUnweighted, everyone_, totals_);
  if (std::ranges::all_of(subset, [&](auto k) { return table_.covariates[k].missing.empty(); })) {
    // The divisor is the same for every pair, so the totals go without it.
    for (double& width : tie) width *= static_cast<double>(subset.size());
  } else {
    bound_totals();
    for (const Side side : {kEffective, kIneffective}) settle_totals(side, tie[side]);
  }

  constexpr double kBarred[2][2] = {{0, kInfinity}, {kInfinity, 0}};  // saves a random branch
  std::array least{kInfinity, kInfinity};
  for (const Row row : everyone_) {
    least[0] = std::min(least[0], totals_[row] + kBarred[0][sides[row]]);
    least[1] = std::min(least[1], totals_[row] + kBarred[1][sides[row]]);
  }
  Medoids medoids{};
  for (const Side side : {kEffective, kIneffective}) {
    medoids[side] = *std::ranges::find_if(everyone_, [&](Row row) {
      return totals_[row] + kBarred[side][sides[row]] <= least[side] + tie[side];
    });
  }
  return medoids;
}

// For each target: the sum, over the sources on its side and the covariates that both have, of
// the source's weight times their difference.
template <class Weight>
void MedoidFinder::sum_differences(Subset subset, std::span<const Row> sources, Weight weight,
                                   std::span<const Row> targets, std::vector<double>& sums) {
  const std::size_t width = table_.values.covariates;
  for (const Row row : sources) {
    const auto* bins = &table_.bins[row * width];
    double* mass = mass_.data() + sides_[row];
    const double amount = weight(row);
    for (const auto covariate : subset) mass[2 * std::size_t{bins[covariate]}] += amount;
  }
  pulse_.spend(sources.size() * subset.size());
  for (const auto covariate : subset) spread(table_.covariates[covariate]);
  for (const Row row : targets) {
    const auto* bins = &table_.bins[row * width];
    const double* spread = spread_.data() + sides_[row];
    double sum = 0;
    for (const auto covariate : subset) sum += spread[2 * std::size_t{bins[covariate]}];
    sums[row] = sum;
  }
  pulse_.spend(targets.size() * subset.size());
}

// Turns the mass on each level into each level's total difference from it, and clears the mass.
void MedoidFinder::spread(const Table::Covariate& covariate) {
  const auto& levels = covariate.levels;
  const std::size_t count = levels.size();
  double* mass = &mass_[2 * std::size_t{covariate.first_bin}];
  double* spread = &spread_[2 * std::size_t{covariate.first_bin}];
  const auto get = [](const double* pairs, std::size_t at) {
    return Pair{pairs[2 * at], pairs[2 * at + 1]};
  };
  const auto set = [&](std::size_t at, Pair pair) { std::memcpy(spread + 2 * at, &pair, 16); };

  Pair passed{}, total{};
  if (covariate.nominal) {
    for (std::size_t at = 0; at < count; ++at) total += get(mass, at);
    for (std::size_t at = 0; at < count; ++at) set(at, total - get(mass, at));
  } else if (count > 0) {
    set(0, total);
    for (std::size_t at = 1; at < count; ++at) {
      passed += get(mass, at - 1);
      total += passed * (levels[at] - levels[at - 1]);
      set(at, total);
    }
    passed = total = Pair{};
    for (std::size_t at = count - 1; at > 0; --at) {
      passed += get(mass, at);
      total += passed * (levels[at] - levels[at - 1]);
      set(at - 1, get(spread, at - 1) + total);
    }
  }
  std::fill_n(mass, 2 * (count + 1), 0.0);
  pulse_.spend(count);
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
  const auto observed = [&](Row row) { return observed_[row]; };
  sum_differences(subset_, everyone_, observed, everyone_, weighted_);
  for (const auto covariate : subset_) {
    const auto& missing = table_.covariates[covariate].missing;
    if (missing.empty()) continue;
    sum_differences(subset_, missing, kUnweighted, missing, scratch_);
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
    const auto weight = [&](Row row) { return 1 / std::max(shared[row], 1.0); };
    sum_differences(subset_, members_, weight, alike_, totals_);
    const auto strangers = std::ranges::count(members_, 0.0, [&](Row row) { return shared[row]; });
    for (const Row row : alike_) {
      least = std::min(least, totals_[row] += static_cast<double>(strangers));
      exact_[row] = true;
    }
  }
}

double MedoidFinder::measure_patient(Row patient) {
  const Values& values = table_.values;
  distances_.measure(values, subset_, values.data + patient, values.patients, table_.isa);
  pulse_.spend(values.patients * subset_.size());
  exact_[patient] = true;
  return totals_[patient] = std::transform_reduce(members_.begin(), members_.end(), 0.0, std::plus{},
                                                  [&](Row row) { return distances_.mean[row]; });
}

}  // namespace pyitr::medoids
