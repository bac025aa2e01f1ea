#include "search/ranking.hpp"

#include <atomic>
#include <set>
#include <tuple>
#include <unordered_map>

#include "search/box_scan.hpp"

namespace pyitr::search {
namespace {

// Ties go to fewer conditions, then to column order, then to naming those who are treated.
struct Better {
  bool operator()(const Ranked& a, const Ranked& b) const {
    return a.value != b.value ? a.value > b.value : key(a.rule) < key(b.rule);
  }
  static std::tuple<int, int, int, int, bool, Box, int, int> key(const Rule& rule) {
    const Box& box = rule.box;
    return {box_size(box),
            box[0].covariate,
            box[1].covariate,
            box[2].covariate,
            rule.inside == 0 && rule.outside != 0,
            box,
            rule.inside,
            rule.outside};
  }
};

// Scores single rules by a pass over the patients.
class Evaluator {
 public:
  Evaluator(const Problem& problem, const Gains<std::int64_t>& gains)
      : problem_(problem), gains_(gains), hashes_(gains.n) {
    for (std::size_t i = 0; i < gains.n; ++i) all_hashes_ += hashes_[i] = patient_hash(i);
    for (int arm = 0; arm < gains.arms; ++arm) totals_.push_back(gains.total(arm));
  }

  Ranked operator()(const Rule& rule, std::vector<std::uint8_t>& flags) const {
    flags.resize(gains_.n);
    mark_members(problem_.grid, rule.box, flags.data());
    Ranked ranked{rule, totals_[rule.outside]};
    auto sum = [&, n = gains_.n, members = flags.data()]<class T>(const T* values) {
      T total = 0;
      for (std::size_t i = 0; i < n; ++i) total += values[i] & -static_cast<T>(members[i]);
      return total;
    };
    if (rule.inside > 0) ranked.value += sum(gains_.of(rule.inside));
    if (rule.outside > 0) ranked.value -= sum(gains_.of(rule.outside));
    const std::uint64_t inside = sum(hashes_.data());
    int size = 0;
    for (const std::uint8_t flag : flags) size += flag;
    ranked.size = size;
    ranked.assignment =
        inside * patient_hash(~rule.inside) + (all_hashes_ - inside) * patient_hash(~rule.outside);
    return ranked;
  }

 private:
  const Problem& problem_;
  const Gains<std::int64_t>& gains_;
  std::vector<std::uint64_t> hashes_;
  std::uint64_t all_hashes_ = 0;
  std::vector<std::int64_t> totals_;
};

// The best rules so far, by exact value, with one rule for each assignment.
class alignas(64) Leaders {
 public:
  static constexpr std::int64_t* admitted = nullptr;

  Leaders(const Evaluator& evaluate, std::size_t top) : evaluate_(evaluate), top_(top) {}

  static std::int64_t ceiling() { return kNoCeiling; }
  std::int64_t floor() const { return full() ? ranked_.rbegin()->value : kNoFloor; }
  const std::set<Ranked, Better>& ranked() const { return ranked_; }

  void accept(const Rule& rule, std::int64_t value) {
    if (!full() || Better{}({rule, value}, *ranked_.rbegin())) offer(rule);
  }

  void offer(const Rule& rule) {
    const Ranked entry = evaluate_(rule, flags_);
    const bool splits = entry.size > 0 && static_cast<std::size_t>(entry.size) < flags_.size();
    if (splits || box_size(rule.box) == 0) add(entry);
  }

  void add(const Ranked& entry) {
    const auto [twin, fresh] = by_assignment_.try_emplace(entry.assignment, entry);
    if (!fresh) {
      if (!Better{}(entry, twin->second)) return;
      ranked_.erase(twin->second);
      twin->second = entry;
    }
    ranked_.insert(entry);
    if (ranked_.size() > top_) {
      by_assignment_.erase(ranked_.rbegin()->assignment);
      ranked_.erase(std::prev(ranked_.end()));
    }
  }

 private:
  bool full() const { return ranked_.size() == top_; }

  const Evaluator& evaluate_;
  std::size_t top_;
  std::set<Ranked, Better> ranked_;
  std::unordered_map<std::uint64_t, Ranked> by_assignment_;
  std::vector<std::uint8_t> flags_;
};

struct TooManyTies {};

// Every rule that may be among the best, judged by coarse values. Different values mean different
// assignments, so no leader is more than `slack` below the top-th highest distinct value.
class alignas(64) Shortlist {
 public:
  static constexpr std::int64_t* admitted = nullptr;

  Shortlist(std::size_t top, std::int64_t slack, std::atomic<std::int64_t>& floor)
      : top_(top), capacity_(4096 + 16 * top), slack_(slack), floor_(floor) {}

  static std::int64_t ceiling() { return kNoCeiling; }
  std::int64_t floor() const { return floor_.load(std::memory_order_relaxed); }

  void accept(const Rule& rule, std::int64_t value) {
    if (value < floor()) return;
    candidates_.push_back({rule, value});
    if (values_.size() < top_ || value > *values_.begin()) {
      values_.insert(value);
      if (values_.size() > top_) values_.erase(values_.begin());
      // Any thread's floor holds for all, so it does no harm if a lower one wins a race.
      if (values_.size() == top_ && *values_.begin() - slack_ > floor()) {
        floor_.store(*values_.begin() - slack_, std::memory_order_relaxed);
      }
    }
    if (candidates_.size() == 2 * capacity_ && survivors().size() > capacity_) throw TooManyTies{};
  }

  const std::vector<Ranked>& survivors() {
    std::erase_if(candidates_, [bar = floor()](const Ranked& entry) { return entry.value < bar; });
    return candidates_;
  }

 private:
  std::size_t top_, capacity_;
  std::int64_t slack_;
  std::atomic<std::int64_t>& floor_;
  std::set<std::int64_t> values_;
  std::vector<Ranked> candidates_;
};

std::vector<Rule> single_arms(const Problem& problem) {
  std::vector<Rule> rules;
  for (int arm = 0; arm < problem.arms; ++arm) {
    if (problem.allows_for_all(arm)) rules.push_back({{}, arm, arm});
  }
  return rules;
}

// The candidates that lanes of type T leave. None if those cannot separate the leaders, as with
// many patients, many ties or a huge outlier.
template <class T, Grain Size>
std::vector<Rule> shortlist(const Problem& problem, const Gains<std::int64_t>& gains,
                            const std::vector<Pair>& pairs, std::size_t top,
                            const Execution& execution) try {
  if (Size == Grain::rough && !rough_gains_pay(problem)) return {};
  const auto coarse = coarsen<T>(gains, Size);
  if (!coarse) return {};
  std::atomic<std::int64_t> floor{kNoFloor};
  std::vector<Shortlist> lists(execution.threads, Shortlist(top, coarse->slack, floor));
  for (Shortlist& list : lists) {
    for (const Rule& rule : single_arms(problem))
      list.accept(rule, coarse->gains.total(rule.inside));
  }
  scan_boxes(problem, coarse->gains, pairs, lists, execution);
  Shortlist merged(top, coarse->slack, floor);
  for (Shortlist& list : lists) {
    for (const Ranked& entry : list.survivors()) merged.accept(entry.rule, entry.value);
  }
  std::vector<Rule> rules;
  for (const Ranked& entry : merged.survivors()) rules.push_back(entry.rule);
  return rules;
} catch (const TooManyTies&) {
  return {};
}

std::vector<Ranked> merge(std::vector<Leaders>& leaders) {
  for (std::size_t worker = 1; worker < leaders.size(); ++worker) {
    for (const Ranked& entry : leaders[worker].ranked()) leaders[0].add(entry);
  }
  return {leaders[0].ranked().begin(), leaders[0].ranked().end()};
}

}  // namespace

std::vector<Ranked> rank_rules(const Problem& problem, const Gains<std::int64_t>& gains,
                               const std::vector<Rule>& rules, std::size_t top,
                               const Execution& execution) {
  const Evaluator evaluate(problem, gains);
  Execution sized = execution;
  if (rules.size() * gains.n < 1'000'000) sized.threads = 1;  // cheaper than starting a thread
  std::vector<Leaders> leaders(sized.threads, Leaders(evaluate, top));
  parallel_for(rules.size(), sized,
               [&](std::size_t index, int worker) { leaders[worker].offer(rules[index]); });
  return merge(leaders);
}

std::vector<Ranked> best_rules(const Problem& problem, const Gains<std::int64_t>& gains,
                               const std::vector<Pair>& pairs, std::size_t top,
                               const Execution& execution) {
  for (const auto filter :
       {shortlist<std::int16_t, Grain::fine>, shortlist<std::int32_t, Grain::rough>,
        shortlist<std::int32_t, Grain::fine>}) {
    const std::vector<Rule> rules = filter(problem, gains, pairs, top, execution);
    if (!rules.empty()) return rank_rules(problem, gains, rules, top, execution);
  }
  const Evaluator evaluate(problem, gains);
  std::vector<Leaders> leaders(execution.threads, Leaders(evaluate, top));
  for (Leaders& own : leaders) {
    for (const Rule& rule : single_arms(problem)) own.offer(rule);
  }
  scan_boxes(problem, gains, pairs, leaders, execution);
  return merge(leaders);
}

}  // namespace pyitr::search
