#include "medoids/selection.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <memory>
#include <utility>

#include "medoids/splitter.hpp"

namespace pyitr::medoids {

namespace {

using Word = std::uint64_t;

constexpr double kNoGap = -std::numeric_limits<double>::infinity();

// The shuffles, word by word, so that the innermost loop runs over them.
struct Relapses {
  explicit Relapses(const FollowUp& follow_up)
      : words(follow_up.words()),
        shuffles(follow_up.relapses.size() / words - 1),
        observed(follow_up.relapses.first(words)),
        shuffled(words * shuffles),
        patients(static_cast<double>(follow_up.rows.size())) {
    for (std::size_t word = 0; word < words; ++word) {
      total += std::popcount(observed[word]);
      for (std::size_t shuffle = 0; shuffle < shuffles; ++shuffle) {
        shuffled[word * shuffles + shuffle] = follow_up.relapses[(shuffle + 1) * words + word];
      }
    }
  }

  // One division of exact integers, so that equal fractions are equal doubles.
  double gap(double size, double relapses) const {
    return (relapses * patients - total * size) / (size * (patients - size));
  }

  std::size_t words, shuffles;
  std::span<const Word> observed;
  std::vector<Word> shuffled;
  double patients, total = 0;
};

class Worker {
 public:
  Worker(const Table& table, std::span<const bool> good, const FollowUp& follow_up,
         const Relapses& relapses, const Checkpoint& checkpoint)
      : chance_gaps(relapses.shuffles, kNoGap),
        follow_up_(follow_up),
        relapses_(relapses),
        pulse_(checkpoint),
        splitter_(table, good, pulse_),
        counts_(relapses.shuffles),
        most_(relapses.shuffles) {}

  void score(std::span<const std::uint32_t> subsets, std::size_t first, Scores& scores) {
    const std::size_t words = relapses_.words, followed = follow_up_.rows.size();
    groups_.assign(subsets.size() * (words + 1), 0);
    eligible_.clear();
    for (std::size_t index = 0; index < subsets.size(); ++index) {
      const std::span group(&groups_[index * (words + 1)], words + 1);
      split(subsets[index], group.subspan(1));
      std::uint32_t size = 0, relapsed = 0;
      for (std::size_t word = 0; word < words; ++word) {
        size += std::popcount(group[word + 1]);
        relapsed += std::popcount(group[word + 1] & relapses_.observed[word]);
      }
      group[0] = scores.patients[first + index] = size;
      scores.relapses[first + index] = relapsed;
      if (std::min<std::size_t>(size, followed - size) < follow_up_.min_group) continue;
      scores.gaps[first + index] = relapses_.gap(size, relapsed);
      eligible_.push_back(group);
    }
    std::ranges::sort(eligible_, std::ranges::lexicographical_compare);
    eligible_.erase(std::unique(eligible_.begin(), eligible_.end(), std::ranges::equal),
                    eligible_.end());
    score_shuffles();
  }

  std::vector<double> chance_gaps;

 private:
  void split(std::uint32_t subset, std::span<Word> ineffective) {
    covariates_.clear();
    for (; subset != 0; subset &= subset - 1) covariates_.push_back(std::countr_zero(subset));
    const auto& sides = splitter_.split(covariates_).sides;
    for (std::size_t bit = 0; bit < follow_up_.rows.size(); ++bit) {
      ineffective[bit / 64] |= Word{sides[follow_up_.rows[bit]]} << (bit % 64);
    }
  }

  // Among groups of one size the most relapses give the largest gap, so only that is divided.
  void score_shuffles() {
    const std::size_t shuffles = relapses_.shuffles;
    std::uint32_t* __restrict counts = counts_.data();
    std::uint32_t* __restrict most = most_.data();
    for (std::size_t index = 0; index < eligible_.size(); ++index) {
      const auto group = eligible_[index];
      for (std::size_t word = 0; word < relapses_.words; ++word) {
        const Word members = group[word + 1];
        const Word* shuffled = relapses_.shuffled.data() + word * shuffles;
        for (std::size_t at = 0; at < shuffles; ++at) {
          counts[at] += std::popcount(members & shuffled[at]);
        }
      }
      for (std::size_t at = 0; at < shuffles; ++at) {
        most[at] = std::max(most[at], std::exchange(counts[at], 0));
      }
      if (index + 1 < eligible_.size() && eligible_[index + 1][0] == group[0]) continue;
      for (std::size_t at = 0; at < shuffles; ++at) {
        const double gap = relapses_.gap(static_cast<double>(group[0]), std::exchange(most[at], 0));
        chance_gaps[at] = std::max(chance_gaps[at], gap);
      }
    }
  }

  const FollowUp& follow_up_;
  const Relapses& relapses_;
  Pulse pulse_;
  Splitter splitter_;
  std::vector<std::uint32_t> covariates_, counts_, most_;
  std::vector<Word> groups_;  // for each subset: the size of GI, then its bit set
  std::vector<std::span<Word>> eligible_;
};

}  // namespace

Scores score_subsets(const Table& table, std::span<const bool> good,
                     std::span<const std::uint32_t> subsets, const FollowUp& follow_up,
                     const Execution& execution) {
  const Relapses relapses(follow_up);
  const std::size_t count = subsets.size();
  Scores scores{std::vector<std::uint32_t>(count), std::vector<std::uint32_t>(count),
                std::vector(count, std::numeric_limits<double>::quiet_NaN()),
                std::vector(relapses.shuffles, kNoGap)};

  // Tasks of some milliseconds: long enough to meet the same split twice, short enough to stop.
  constexpr std::size_t kStepsPerTask = 1 << 24;
  const std::size_t steps = 8 * good.size() * table.covariates.size() + relapses.shuffled.size();
  const std::size_t batch = std::clamp<std::size_t>(kStepsPerTask / steps, 1, 1024);
  std::vector<std::unique_ptr<Worker>> workers(static_cast<std::size_t>(execution.threads));
  const auto run = [&](std::size_t task, int thread, const Checkpoint& checkpoint) {
    auto& worker = workers[static_cast<std::size_t>(thread)];
    if (!worker) worker = std::make_unique<Worker>(table, good, follow_up, relapses, checkpoint);
    const std::size_t first = task * batch;
    worker->score(subsets.subspan(first, std::min(batch, count - first)), first, scores);
  };
  parallel_for((count + batch - 1) / batch, execution, run);
  for (const auto& worker : workers) {
    if (!worker) continue;
    std::ranges::transform(scores.chance_gaps, worker->chance_gaps, scores.chance_gaps.begin(),
                           std::ranges::max);
  }
  return scores;
}

}  // namespace pyitr::medoids
