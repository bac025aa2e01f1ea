#include "search/importance.hpp"

#include "search/box_scan.hpp"

namespace pyitr::search {
namespace {

class alignas(64) Counter {
 public:
  static constexpr std::int64_t* admitted = nullptr;
  Tally tally;

  Counter(int covariates, std::int64_t low, std::int64_t high, std::int64_t wanted)
      : tally{std::vector<std::int64_t>(kBuckets * (covariates + 1)),
              std::vector<std::int64_t>(kBuckets, high), std::vector<std::int64_t>(kBuckets, low)},
        width_(covariates + 1),
        low_(low),
        high_(high),
        wanted_(wanted) {
    while (((high - low) >> shift_) >= kBuckets) ++shift_;
  }

  std::int64_t floor() const { return low_ + (lowest_bucket_ << shift_); }

  void accept(const Rule& rule, std::int64_t value) {
    if (value > high_ || value < floor()) return;
    const std::int64_t bucket = (value - low_) >> shift_;
    std::int64_t* counts = tally.counts.data() + bucket * width_;
    for (int place = 0; place < box_size(rule.box); ++place) ++counts[rule.box[place].covariate];
    ++counts[width_ - 1];
    tally.least[bucket] = std::min(tally.least[bucket], value);
    tally.greatest[bucket] = std::max(tally.greatest[bucket], value);
    ++held_;
    while (held_ - rules_in(lowest_bucket_) >= wanted_) held_ -= rules_in(lowest_bucket_++);
  }

 private:
  std::int64_t rules_in(std::int64_t bucket) const {
    return tally.counts[(bucket + 1) * width_ - 1];
  }

  std::int64_t width_, low_, high_, wanted_;
  int shift_ = 0;
  std::int64_t lowest_bucket_ = 0, held_ = 0;
};

// Accepts no rule.
struct alignas(64) Census {
  std::int64_t* admitted = nullptr;
  std::int64_t count = 0;

  std::int64_t floor() const { return -kNoFloor; }
  void accept(const Rule&, std::int64_t) {}
};

// In narrow lanes, since it needs no gains.
template <class T>
std::int64_t count_allowed(const Problem& problem, const std::vector<Pair>& pairs,
                           const Execution& execution) {
  const std::size_t n = problem.grid.n;
  const Gains<T> none{n, problem.arms, std::vector<T>((problem.arms - 1) * n)};
  std::vector<Census> parts(execution.threads);
  for (Census& part : parts) part.admitted = &part.count;
  scan_boxes(problem, none, pairs, true, parts, execution);
  std::int64_t count = 0;
  for (const Census& part : parts) count += part.count;
  return count;
}

}  // namespace

Tally tally_rules(const Problem& problem, const Gains<std::int64_t>& gains,
                  const std::vector<Pair>& pairs, std::int64_t low, std::int64_t high,
                  std::int64_t wanted, bool count_all, const Execution& execution) {
  std::vector<Counter> counters(execution.threads, Counter(problem.grid.size(), low, high, wanted));
  scan_boxes(problem, gains, pairs, true, counters, execution);

  Tally all = std::move(counters[0].tally);
  for (std::size_t worker = 1; worker < counters.size(); ++worker) {
    const Tally& part = counters[worker].tally;
    for (std::size_t at = 0; at < all.counts.size(); ++at) all.counts[at] += part.counts[at];
    for (int bucket = 0; bucket < kBuckets; ++bucket) {
      all.least[bucket] = std::min(all.least[bucket], part.least[bucket]);
      all.greatest[bucket] = std::max(all.greatest[bucket], part.greatest[bucket]);
    }
  }
  if (count_all) {
    // A row's count of boxes must fit in a lane, too.
    const bool narrow = problem.grid.n < 8192 && largest_plane(problem.grid, 1) < 8192;
    all.admitted = (narrow ? count_allowed<std::int16_t>
                           : count_allowed<std::int32_t>)(problem, pairs, execution);
  }
  return all;
}

}  // namespace pyitr::search
