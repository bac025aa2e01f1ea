#include "search/importance.hpp"

#include "search/box_scan.hpp"

namespace pyitr::search {
namespace {

class alignas(64) Counter {
 public:
  static constexpr std::int64_t* admitted = nullptr;
  Tally tally;

  // The buckets span `low` to `top`, and the last also takes what lies from there to `high`.
  Counter(int covariates, std::int64_t low, std::int64_t top, std::int64_t high,
          std::int64_t wanted)
      : tally{std::vector<std::int64_t>(kBuckets * (covariates + 1)),
              std::vector<std::int64_t>(kBuckets, high), std::vector<std::int64_t>(kBuckets, low)},
        width_(covariates + 1),
        low_(low),
        high_(high),
        wanted_(wanted) {
    while (((top - low) >> shift_) >= kBuckets) ++shift_;
  }

  std::int64_t floor() const { return low_ + (lowest_bucket_ << shift_); }
  std::int64_t ceiling() const { return high_; }
  void start_at(std::int64_t value) { lowest_bucket_ = (value - low_) >> shift_; }

  void accept(const Rule& rule, std::int64_t value) {
    if (value < floor()) return;
    const std::int64_t bucket = std::min<std::int64_t>((value - low_) >> shift_, kBuckets - 1);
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

  static std::int64_t floor() { return kNoCeiling; }
  static std::int64_t ceiling() { return kNoCeiling; }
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
  scan_boxes(problem, none, pairs, parts, execution);
  std::int64_t count = 0;
  for (const Census& part : parts) count += part.count;
  return count;
}

// The highest bucket from which up there are `wanted` rules, or kNone if there are too few.
int bucket_reaching(const Tally& tally, std::int64_t wanted) {
  const std::size_t width = tally.counts.size() / kBuckets;
  int bucket = kBuckets - 1;
  while (bucket > kNone && (wanted -= tally.counts[(bucket + 1) * width - 1]) > 0) --bucket;
  return bucket;
}

}  // namespace

Tally tally_rules(const Problem& problem, const Gains<std::int64_t>& gains,
                  const std::vector<Pair>& pairs, std::int64_t low, std::int64_t high,
                  std::int64_t wanted, bool count_all, bool whole, const Execution& execution) {
  // Counts from `floor` up. The parts of a search must share their buckets; a whole one need not.
  const auto count = [&](const std::vector<Pair>& some, std::int64_t best, std::int64_t floor,
                         std::int64_t top, const Execution& run) {
    Counter first(problem.grid.size(), whole ? floor : low, whole ? top : high, high, best);
    first.start_at(floor);
    std::vector<Counter> counters(run.threads, first);
    scan_boxes(problem, gains, some, counters, run);
    Tally all = std::move(counters[0].tally);
    for (std::size_t worker = 1; worker < counters.size(); ++worker) {
      const Tally& part = counters[worker].tally;
      for (std::size_t at = 0; at < all.counts.size(); ++at) all.counts[at] += part.counts[at];
      for (int bucket = 0; bucket < kBuckets; ++bucket) {
        all.least[bucket] = std::min(all.least[bucket], part.least[bucket]);
        all.greatest[bucket] = std::max(all.greatest[bucket], part.greatest[bucket]);
      }
    }
    return all;
  };

  // A first pass would count many rules before its floor has risen. A sample of the pairs guesses
  // the floor, with a margin. If the guess is too high, the count is made again without it.
  constexpr std::size_t kOneIn = 17, kLeastSample = 10;
  std::int64_t floor = low, top = high;
  if (count_all && pairs.size() >= kOneIn * kLeastSample) {
    std::vector<Pair> sample;
    for (std::size_t at = 0; at < pairs.size(); at += kOneIn) sample.push_back(pairs[at]);
    const std::int64_t share = 2 * wanted / static_cast<std::int64_t>(kOneIn) + 1;
    const Tally seen = count(sample, share, low, high, execution.unreported());
    if (const int bucket = bucket_reaching(seen, share); bucket != kNone) {
      floor = seen.least[bucket];
      top = seen.greatest[bucket_reaching(seen, 1)];
    }
  }
  Tally all = count(pairs, wanted, floor, top, execution);
  if (floor > low && bucket_reaching(all, wanted) == kNone)
    all = count(pairs, wanted, low, high, execution);
  if (count_all) {
    // A row's count of boxes must fit in a lane, too.
    const bool narrow = problem.grid.n < 8192 && largest_plane(problem.grid, 1) < 8192;
    all.admitted = (narrow ? count_allowed<std::int16_t>
                           : count_allowed<std::int32_t>)(problem, pairs, execution.unreported(1));
  }
  return all;
}

}  // namespace pyitr::search
