// Newton's method with step halving. Each lane goes its own way and never sees another.
#pragma once

#include <cmath>
#include <limits>

#include "glm/block.hpp"
#include "glm/design.hpp"
#include "glm/factor.hpp"

namespace pyitr::glm {

template <class V, class Likelihood>
class Newton {
 public:
  Newton(const Problem& problem, const Design<double>& design, const std::vector<double>& gram,
         const Checkpoint& checkpoint)
      : problem_(problem),
        design_(design),
        gram_(gram),
        pulse_(checkpoint),
        block_(problem),
        likelihood_(block_, design, pulse_) {}

  // Solves the fits from `first` on, as many as there are lanes.
  void solve(std::size_t first, Fits& fits) {
    block_.load(first);
    block_.gather(problem_.start, beta_);
    if (!problem_.held.empty()) block_.gather(problem_.held, held_);
    running_.fill(true);
    // Without a unique optimum the answer would keep a trace of the start, and so of the rows
    // that were left out. Such fits begin again from a start that is the same for any data.
    for (bool may_restart = !problem_.cold_start.empty();; may_restart = false) {
      iterate(fits, may_restart);
      if (!may_restart) return;
      for (std::size_t lane = 0; lane < kLanes<V>; ++lane) {
        running_[lane] = status_[lane] != converged;
      }
      if (!any_running()) return;
      for (std::size_t j = 0; j < p_; ++j) beta_[j] = V{} + problem_.cold_start[j];
    }
  }

 private:
  static constexpr double kAliased = 1e-10, kSingular = 1e-14;
  static constexpr double kNoGain = 1e-6, kNoCurvature = 1e-9, kLongestStep = 4;

  bool any_running() const { return std::ranges::find(running_, true) != running_.end(); }

  void iterate(Fits& fits, bool may_restart) {
    block_.gather(problem_.columns, used_);
    for (std::size_t j = 0; j < p_; ++j) beta_[j] *= used_[j];
    best_ = V{} - std::numeric_limits<double>::max() / 2;
    for (int iteration = 0; any_running(); ++iteration) {
      const V objective = evaluate(iteration == 0);
      V gain{};
      for (std::size_t j = 0; j < p_; ++j) gain += gradient_[j] * proposal_[j];
      const V length = squared_length(proposal_.data(), gram_.data(), p_);
      const V reach = squared_length(beta_.data(), gram_.data(), p_);
      for (std::size_t lane = 0; lane < kLanes<V>; ++lane) {
        if (!running_[lane]) continue;
        const bool restart = iteration == 0 && may_restart && has_alias(lane);
        status_[lane] = restart ? unfinished
                                : advance(lane, iteration, objective[lane], gain[lane],
                                          length[lane], reach[lane]);
        if (status_[lane] != unfinished || restart || iteration + 1 >= problem_.max_iterations) {
          running_[lane] = false;
          store(lane, fits);
        }
      }
    }
  }

  // The objective at beta_, with its gradient and the Newton step.
  V evaluate(bool find_aliases) {
    gradient_.clear();
    information_.clear();
    V objective = likelihood_.evaluate(beta_, gradient_, information_);
    for (std::size_t j = 0; j < p_; ++j) {
      objective -= 0.5 * problem_.ridge[j] * beta_[j] * beta_[j];
      gradient_[j] -= problem_.ridge[j] * beta_[j];
      information_[j * p_ + j] += problem_.ridge[j];
    }
    factor_.compute(information_, used_, find_aliases ? kAliased : kSingular);
    singular_.fill(false);
    for (std::size_t j = 0; j < p_; ++j) {
      for (std::size_t lane = 0; lane < kLanes<V>; ++lane) {
        if (used_[j][lane] == 0 || !factor_.skipped(j, lane)) continue;
        if (find_aliases) used_[j][lane] = 0;
        singular_[lane] = !find_aliases;
      }
    }
    if (problem_.firth || problem_.covariance) factor_.invert(inverse_);
    if (problem_.firth) {
      objective += 0.5 * factor_.log_determinant();
      likelihood_.add_firth(inverse_, gradient_, information_);
      factor_.compute(information_, used_, kSingular);
    }
    for (std::size_t j = 0; j < p_; ++j) proposal_[j] = gradient_[j];
    factor_.solve(&proposal_[0]);
    if (!problem_.held.empty()) keep_contrast();
    return objective;
  }

  // Projects the step, in the metric of the information, on those that leave the contrast alone.
  void keep_contrast() {
    for (std::size_t j = 0; j < p_; ++j) along_[j] = held_[j];
    factor_.solve(&along_[0]);
    V moved{}, variance = V{} + 1e-200;
    for (std::size_t j = 0; j < p_; ++j) {
      moved += held_[j] * proposal_[j];
      variance += held_[j] * along_[j];
    }
    for (std::size_t j = 0; j < p_; ++j) proposal_[j] -= along_[j] * (moved / variance);
  }

  Status advance(std::size_t lane, int iteration, double objective, double gain, double length,
                 double reach) {
    const bool linear = problem_.family == Family::gaussian;
    const bool worse = !(objective >= best_[lane] - 1e-11 * (1 + std::abs(best_[lane])));
    if (iteration > 0 && !linear && (worse || singular_[lane])) {
      if (!worse && !problem_.firth && objective - best_[lane] < kNoGain) return separated;
      for (std::size_t j = 0; j < p_; ++j) {
        step_[j][lane] *= 0.5;
        beta_[j][lane] -= step_[j][lane];
      }
      return unfinished;
    }
    best_[lane] = objective;
    const double n = static_cast<double>(problem_.n);
    const double longest = std::max(kLongestStep * kLongestStep * n, reach);
    const double share = linear || length <= longest ? 1 : std::sqrt(longest / length);
    for (std::size_t j = 0; j < p_; ++j) {
      step_[j][lane] = share * proposal_[j][lane];
      beta_[j][lane] += step_[j][lane];
    }
    if (linear) return iteration > 0 ? converged : unfinished;  // the second step mends rounding
    if (length <= n * problem_.tolerance * problem_.tolerance) return converged;
    // A long step that gains nothing moves only rows whose fitted value is already 0 or 1.
    const bool flat = gain < kNoGain && gain < kNoCurvature * length && length > 0.25;
    return flat && !problem_.firth ? separated : unfinished;
  }

  bool aliased(std::size_t column, std::size_t lane) const {
    return used_[column][lane] == 0 && problem_.columns[block_.fit(lane)][column] != 0;
  }

  bool has_alias(std::size_t lane) const {
    for (std::size_t j = 0; j < p_; ++j) {
      if (aliased(j, lane)) return true;
    }
    return false;
  }

  void store(std::size_t lane, Fits& fits) const {
    const std::size_t fit = block_.first + lane;
    if (fit >= problem_.fits) return;
    fits.status[fit] = status_[lane];
    fits.objective[fit] = best_[lane];
    for (std::size_t j = 0; j < p_; ++j) {
      fits.coefficients[fit * p_ + j] = beta_[j][lane];
      fits.aliased[fit * p_ + j] = aliased(j, lane);
    }
    if (!problem_.covariance) return;
    for (std::size_t at = 0; at < p_ * p_; ++at) {
      fits.covariance[fit * p_ * p_ + at] = inverse_[at][lane];
    }
  }

  const Problem& problem_;
  const Design<double>& design_;
  const std::vector<double>& gram_;
  Pulse pulse_;
  const std::size_t p_ = problem_.p;
  Block<V> block_;
  Likelihood likelihood_;
  Factor<V> factor_{design_.first_partner, pulse_};
  Buffer<V> beta_{p_}, step_{p_}, proposal_{p_}, gradient_{p_}, used_{p_}, held_{p_}, along_{p_};
  Buffer<V> information_{p_ * p_}, inverse_{p_ * p_};
  V best_{};
  std::array<bool, kLanes<V>> running_{}, singular_{};
  std::array<Status, kLanes<V>> status_{};
};

}  // namespace pyitr::glm
