// The search as the paper's steps state it: for every choice of covariates and cuts, pass over all
// patients and score each of the 2^depth directions. A baseline for timing, and a check of values.
#include <algorithm>
#include <cstddef>
#include <thread>
#include <vector>

namespace {

double best_box(const double* x, const double* cuts, const double* gains, int n, int count,
                const std::vector<int>& chosen) {
  const int depth = static_cast<int>(chosen.size());
  int combinations = 1;
  for (int place = 0; place < depth; ++place) combinations *= count;
  std::vector<unsigned char> corner(n);
  double best = -1e300;
  for (int combination = 0; combination < combinations; ++combination) {
    std::fill(corner.begin(), corner.end(), 0);
    for (int place = 0, rest = combination; place < depth; ++place, rest /= count) {
      const double* values = x + static_cast<std::size_t>(chosen[place]) * n;
      const double cut = cuts[chosen[place] * count + rest % count];
      for (int i = 0; i < n; ++i) corner[i] |= (values[i] > cut) << place;
    }
    double sums[8] = {};
    for (int i = 0; i < n; ++i) sums[corner[i]] += gains[i];
    best = std::max(best, *std::max_element(sums, sums + (1 << depth)));
  }
  return best;
}

}  // namespace

// The greatest sum of `gains` in any box on the `sets` given sets of `depth` covariates.
extern "C" double plain_scan(const double* x, const double* cuts, const double* gains, int n,
                             int count, const int* covariates, int sets, int depth, int threads) {
  std::vector<double> best(threads, -1e300);
  std::vector<std::thread> workers;
  for (int worker = 0; worker < threads; ++worker) {
    workers.emplace_back([=, &best] {
      for (int set = worker; set < sets; set += threads) {
        const std::vector<int> chosen(covariates + set * depth, covariates + (set + 1) * depth);
        best[worker] = std::max(best[worker], best_box(x, cuts, gains, n, count, chosen));
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
  return *std::max_element(best.begin(), best.end());
}
