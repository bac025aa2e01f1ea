#include "glm/refit.hpp"

#include "glm/factor.hpp"
#include "glm/glm_likelihood.hpp"

namespace pyitr::glm {
namespace {

using V = Vector<float>;
using Mask = decltype(V{} < V{});

// A gradient costs n p and a Newton step n p^2. So the first steps are BFGS's, from the centre's
// information and with its leverages. Newton's steps, with the resample's own, then finish.
class Refitter {
 public:
  Refitter(const Problem& problem, const Centre& centre, const Design<float>& design,
           const Checkpoint& checkpoint)
      : problem_(problem),
        centre_(centre),
        pulse_(checkpoint),
        block_(problem),
        likelihood_(block_, design, pulse_),
        factor_(design.first_partner, pulse_) {
    std::fill_n(used_.data(), p_, broadcast<V>(1));
  }

  void solve(std::size_t first, Refits& refits) {
    block_.load(first);
    block_.gather(problem_.start, beta_);
    // A resample lies about one standard error from the centre in each of p directions. That gives
    // the unit, whatever the scale of the weights or the dispersion.
    const V unit = approach() / static_cast<float>(p_);
    const V small = unit * static_cast<float>(problem_.tolerance * problem_.tolerance);
    Mask running = ~Mask{}, settled{};
    for (int iteration = 0; iteration < kMostNewtonSteps && any(running); ++iteration) {
      running &= find_newton_step();
      const V length = squared_length(step_.data(), centre_.information, p_);
      running &= length < unit * (kFarthest * static_cast<float>(p_));  // false for NaN
      for (std::size_t j = 0; j < p_; ++j) beta_[j] += running ? step_[j] : V{};
      settled |= running & (length <= small);
      running &= ~settled;
    }
    for (std::size_t fit = first; fit < std::min(first + kLanes<V>, problem_.fits); ++fit) {
      refits.settled[fit] = settled[fit - first] != 0;
      for (std::size_t j = 0; j < p_; ++j)
        refits.coefficients[fit * p_ + j] = beta_[j][fit - first];
    }
  }

 private:
  static constexpr int kMostNewtonSteps = 20;
  // A squared step beyond this many times the first one is a sign of divergence.
  static constexpr float kFarthest = 25;
  // With less of a column left unexplained, single precision would blur the leverages.
  static constexpr float kCollinear = 1e-4f;

  // Returns the squared length of the first step.
  V approach() {
    for (std::size_t at = 0; at < p_ * p_; ++at) {
      inverse_[at] = broadcast<V>(static_cast<float>(centre_.inverse[at]));
    }
    // The wider the design, the more gradients a Newton step is worth.
    const int steps = p_ <= 16 ? 2 : 4;
    V first_length{};
    for (int iteration = 0; iteration < steps; ++iteration) {
      std::swap(gradient_, change_);
      gradient_.clear();
      likelihood_.add_gradient(beta_, centre_.leverages, gradient_);
      if (iteration > 0) update_inverse();
      multiply(gradient_, step_);
      for (std::size_t j = 0; j < p_; ++j) beta_[j] += step_[j];
      if (iteration == 0) first_length = dot(gradient_, step_);
    }
    return first_length;
  }

  // Nocedal and Wright (2006), Numerical Optimization, equation 6.17. On entry `change_` is the
  // gradient before the last step.
  void update_inverse() {
    for (std::size_t j = 0; j < p_; ++j) change_[j] -= gradient_[j];
    multiply(change_, image_);
    const V curvature = dot(change_, step_), rho = curvature > 0 ? 1 / curvature : V{};
    const V along = rho * (1 + rho * dot(change_, image_));
    for (std::size_t j = 0; j < p_; ++j) {
      const V of_step = along * step_[j] - rho * image_[j], of_image = rho * step_[j];
      for (std::size_t k = 0; k < p_; ++k) {
        inverse_[j * p_ + k] += of_step * step_[k] - of_image * image_[k];
      }
    }
  }

  // Returns the lanes in which the information is far from singular.
  Mask find_newton_step() {
    step_.clear();
    information_.clear();
    likelihood_.evaluate(beta_, step_, information_);
    factor_.compute(information_, used_, kCollinear);
    const Mask regular = factor_.complete();
    if (problem_.firth) {
      factor_.invert(inverse_);
      likelihood_.add_firth(inverse_, step_, information_);
      factor_.compute(information_, used_, kCollinear);
    }
    factor_.solve(step_.data());
    return regular & factor_.complete();
  }

  V dot(const Buffer<V>& a, const Buffer<V>& b, std::size_t offset = 0) const {
    V sum{};
    for (std::size_t j = 0; j < p_; ++j) sum += a[offset + j] * b[j];
    return sum;
  }

  void multiply(const Buffer<V>& vector, Buffer<V>& product) const {
    for (std::size_t j = 0; j < p_; ++j) product[j] = dot(inverse_, vector, j * p_);
  }

  const Problem& problem_;
  const Centre& centre_;
  const std::size_t p_ = problem_.p;
  Pulse pulse_;
  Block<V> block_;
  GlmLikelihood<V> likelihood_;
  Factor<V> factor_;
  Buffer<V> beta_{p_}, step_{p_}, gradient_{p_}, change_{p_}, image_{p_}, used_{p_};
  Buffer<V> information_{p_ * p_}, inverse_{p_ * p_};
};

}  // namespace

Refits refit(const Problem& problem, const Centre& centre, const Execution& execution) {
  Refits refits{std::vector<double>(problem.fits * problem.p),
                std::vector<std::uint8_t>(problem.fits)};
  Pulse pulse(execution);
  const Design<float> design(problem, pulse);
  solve_in_blocks<V, Refitter>(problem, refits, execution, centre, design);
  return refits;
}

}  // namespace pyitr::glm
