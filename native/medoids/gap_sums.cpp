#include "medoids/gap_sums.hpp"

#include <algorithm>
#include <cmath>

#include "medoids/spread.hpp"

namespace pyitr::medoids {

bool GapSums::suits(const Table& table) {
  const auto has_gaps = [](const Table::Covariate& covariate) {
    return !covariate.missing.empty();
  };
  return table.values.patients <= 4096 && table.covariates.size() < 32 &&
         std::ranges::any_of(table.covariates, has_gaps);
}

GapSums::GapSums(const Table& table, std::span<const bool> good)
    : table_(table),
      n_(good.size()),
      chunks_(table.covariates.size() / 16 + 1),
      starts_{0},
      present_(chunks_ * n_),
      mass_(kParts * (n_ + 1)),
      spread_(n_ + 1) {
  for (std::size_t lane = 0; lane <= table.covariates.size(); ++lane) {
    for (Row row = 0; row < n_; ++row) {
      const bool has = lane == 0 || !std::isnan(table.values.column(lane - 1)[row]);
      present_[lane / 16 * n_ + row].parts[lane % 16 / kLanes<V>][lane % kLanes<V>] = has;
    }
  }
  for (const auto& covariate : table.covariates) {
    for (const auto code : covariate.codes) {
      places_.push_back(static_cast<std::uint32_t>(2 * (starts_.back() + code)));
    }
    starts_.push_back(starts_.back() + covariate.levels.size() + 1);
  }
  now_.resize(2 * starts_.back());
  first_.resize(chunks_ * now_.size());
  for (std::size_t k = 0; k < table.covariates.size(); ++k) {
    const auto& covariate = table.covariates[k];
    const std::size_t levels = starts_[k + 1] - starts_[k];
    for (std::size_t at = 0; at < 2 * chunks_ * kParts; ++at) {
      const std::size_t side = at % 2, part = at / 2 % kParts, chunk = at / 2 / kParts;
      std::fill_n(mass_.begin(), levels, V{});
      for (Row row = 0; row < n_; ++row) {
        if (good[row] != (side == kEffective)) continue;
        mass_[covariate.codes[row]] += present_[chunk * n_ + row].parts[part];
      }
      spread_mass(covariate, mass_.data(), spread_.data());
      Lanes* first = &first_[chunk * now_.size() + 2 * starts_[k] + side];
      for (std::size_t level = 0; level < levels; ++level)
        first[2 * level].parts[part] = spread_[level];
    }
  }
}

void GapSums::find(Subset subset, std::span<const Side> sides, std::span<const Row> moved,
                   std::span<double> plain, std::span<double> weighted) {
  const std::size_t n = n_, size = subset.size();
  const std::uint32_t* places[32];
  for (std::size_t k = 0; k < size; ++k) places[k] = &places_[subset[k] * n];
  // Counts are exact. A spread is at most n, and errs by 2^-24 of that for each rounding.
  std::size_t roundings = 0;
  for (const std::uint32_t k : subset) roundings += 2 * (starts_[k + 1] - starts_[k]) + 64;
  const double error = static_cast<double>(n * roundings) * 0x1p-24;
  std::fill(weighted.begin(), weighted.end(), error * static_cast<double>(size));

  for (std::size_t chunk = 0; chunk < chunks_; ++chunk) {
    const Lanes *present = &present_[chunk * n], *first = &first_[chunk * now_.size()];
    Lanes chosen{};
    for (const std::uint32_t k : subset) {
      if ((k + 1) / 16 == chunk) chosen.parts[(k + 1) % 16 / kLanes<V>][(k + 1) % kLanes<V>] = 1;
      if (moved.empty()) continue;
      const auto& covariate = table_.covariates[k];
      const std::size_t levels = starts_[k + 1] - starts_[k];
      V *mass = mass_.data(), *spread = spread_.data();
      std::fill_n(mass, kParts * levels, V{});
      const std::uint32_t* codes = covariate.codes.data();
      for (const Row row : moved) {
        for (int part = 0; part < kParts; ++part)
          mass[part * levels + codes[row]] += present[row].parts[part];
      }
      const Lanes* from = first + 2 * starts_[k];
      Lanes* to = &now_[2 * starts_[k]];
      for (int part = 0; part < kParts; ++part) {
        spread_mass(covariate, mass + part * levels, spread);
        for (std::size_t at = 0; at < levels; ++at) {
          to[2 * at + kEffective].parts[part] = from[2 * at + kEffective].parts[part] - spread[at];
          to[2 * at + kIneffective].parts[part] =
              from[2 * at + kIneffective].parts[part] + spread[at];
        }
      }
    }
    const Lanes* spreads = moved.empty() ? first : now_.data();
    const auto read = [&]<std::size_t Rows>(std::size_t from) {
      Lanes sums[Rows]{};
      const Lanes* own[Rows];
      for (std::size_t at = 0; at < Rows; ++at) own[at] = spreads + sides[from + at];
      for (std::size_t k = 0; k < size; ++k) {
        for (std::size_t at = 0; at < Rows; ++at) {
          const Lanes& spread = own[at][places[k][from + at]];
          for (int part = 0; part < kParts; ++part) sums[at].parts[part] += spread.parts[part];
        }
      }
      for (std::size_t at = 0, row = from; at < Rows; ++at, ++row) {
        if (chunk == 0) plain[row] = sums[at].parts[0][0] - error;
        V shared = sums[at].parts[0] * (present[row].parts[0] * chosen.parts[0]);
        for (int part = 1; part < kParts; ++part) {
          shared += sums[at].parts[part] * (present[row].parts[part] * chosen.parts[part]);
        }
        weighted[row] += lane_sum(shared);
      }
    };
    // Several rows at once, since each one's additions wait for each other.
    std::size_t row = 0;
    for (; row + 4 <= n; row += 4) read.operator()<4>(row);
    for (; row < n; ++row) read.operator()<1>(row);
  }
}

}  // namespace pyitr::medoids
