#include "search/problem.hpp"

#include <cmath>

namespace pyitr::search {

template <class T>
Gains<T> to_gains(const double* scores, std::size_t n, int arms, int bits) {
  double reach = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const double* row = scores + i * arms;
    double largest = 0;
    for (int arm = 1; arm < arms; ++arm) largest = std::max(largest, std::abs(row[arm] - row[0]));
    reach += largest;
  }
  // A power of two, so that scores which are whole numbers stay exact.
  const int exponent = reach > 0 ? std::min(bits - 1 - std::ilogb(reach), 1000) : 0;
  const double scale = std::ldexp(1.0, exponent);
  Gains<T> gains{n, arms, std::vector<T>((arms - 1) * n), 1 / scale};
  for (int arm = 1; arm < arms; ++arm) {
    for (std::size_t i = 0; i < n; ++i) {
      const double gain = scores[i * arms + arm] - scores[i * arms];
      gains.values[(arm - 1) * n + i] = static_cast<T>(std::llrint(gain * scale));
    }
  }
  return gains;
}

template Gains<std::int32_t> to_gains(const double*, std::size_t, int, int);
template Gains<std::int64_t> to_gains(const double*, std::size_t, int, int);

template <class T>
std::optional<CoarseGains<T>> coarsen(const Gains<std::int64_t>& exact, Grain grain,
                                      std::int64_t most) {
  const auto n = static_cast<std::int64_t>(exact.n);
  if (n > most / 8) return {};
  // Every sum in the kernel is one arm less another over some patients, so at most `reach`.
  std::int64_t reach = 0;
  for (int arm = 1; arm < exact.arms; ++arm) {
    for (int other = 0; other < arm; ++other) {
      std::int64_t gained = 0, lost = 0;
      for (std::size_t i = 0; i < exact.n; ++i) {
        const std::int64_t difference = exact.at(arm, i) - exact.at(other, i);
        gained += std::max<std::int64_t>(difference, 0);
        lost -= std::min<std::int64_t>(difference, 0);
      }
      reach = std::max({reach, gained, lost});
    }
  }
  double squares = 0;
  for (const std::int64_t gain : exact.values)
    squares += static_cast<double>(gain) * static_cast<double>(gain);
  const double noise = std::sqrt(squares / (exact.arms - 1));
  std::int64_t step = reach / (most - 2 - n) + 1;
  if (grain == Grain::rough) {
    // Rounding errs by a quarter of a step for each gain, so the slack is a tenth of the noise.
    step = std::max(
        step, static_cast<std::int64_t>(0.4 * noise / static_cast<double>(exact.values.size())));
  }
  const double scale = 1 / static_cast<double>(step);

  Gains<T> gains{exact.n, exact.arms, std::vector<T>(exact.values.size())};
  std::int64_t spread = 0;
  for (std::size_t i = 0; i < exact.n; ++i) {
    std::int64_t under = 0, over = 0;
    for (int arm = 1; arm < exact.arms; ++arm) {
      const double scaled = static_cast<double>(exact.at(arm, i)) * scale;
      const std::int64_t rounded = std::llrint(scaled);
      gains.values[(arm - 1) * exact.n + i] = static_cast<T>(rounded);
      under = std::min(under, exact.at(arm, i) - rounded * step);
      over = std::max(over, exact.at(arm, i) - rounded * step);
    }
    spread += over - under;
  }
  const std::int64_t slack = (spread + step - 1) / step;
  if (5.0 * static_cast<double>(spread) > noise) return {};
  return CoarseGains<T>{std::move(gains), step, slack};
}

template std::optional<CoarseGains<std::int16_t>> coarsen(const Gains<std::int64_t>&, Grain,
                                                          std::int64_t);
template std::optional<CoarseGains<std::int32_t>> coarsen(const Gains<std::int64_t>&, Grain,
                                                          std::int64_t);

}  // namespace pyitr::search
