// Threads, progress and interruption for every native routine.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <future>
#include <type_traits>
#include <vector>

namespace pyitr {

using Checkpoint = std::function<void()>;

struct Execution {
  int threads = 1;
  // Gets the share done, on the calling thread only. It stops the work by throwing.
  std::function<void(double)> progress;

  // For a short step before or after the main one: it can be stopped, but reports a fixed share.
  Execution unreported(double share = 0) const {
    if (!progress) return *this;
    return {threads, [this, share](double) { progress(share); }};
  }
};

// Lets long work be interrupted without paying for a call on each small step.
class Pulse {
 public:
  explicit Pulse(Checkpoint beat) : beat_(std::move(beat)) {}
  // For work on the calling thread, before any task has begun.
  explicit Pulse(const Execution& execution)
      : beat_([&execution] {
          if (execution.progress) execution.progress(0);
        }) {}

  void spend(std::size_t steps) {
    constexpr std::size_t kStepsPerBeat = 1 << 22;
    if ((steps_ += steps) < kStepsPerBeat) return;
    steps_ = 0;
    beat_();
  }

 private:
  Checkpoint beat_;
  std::size_t steps_ = 0;
};

// Calls body(task, worker) once for each task, with worker < execution.threads. An interrupt
// waits for the tasks under way. So a task that may take long has a third parameter, a function,
// and calls it every few milliseconds: it reports progress, and throws if the work must stop.
template <class Body>
void parallel_for(std::size_t tasks, const Execution& execution, Body&& body) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kReportEvery = std::chrono::milliseconds(50);
  struct Stopped {};

  std::atomic<std::size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  auto guarded = [&](auto&& action) {
    try {
      action();
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  auto reported = Clock::now();
  auto checkpoint = [&](int worker) {
    if (failed) throw Stopped{};
    if (worker != 0 || !execution.progress || Clock::now() - reported < kReportEvery) return;
    execution.progress(std::min(1.0, static_cast<double>(next) / static_cast<double>(tasks)));
    reported = Clock::now();
  };
  auto work = [&](int worker) {
    const Checkpoint pause = [&checkpoint, worker] { checkpoint(worker); };
    guarded([&] {
      for (std::size_t task = next++; task < tasks; task = next++) {
        if constexpr (std::is_invocable_v<Body&, std::size_t, int>) {
          body(task, worker);
        } else {
          body(task, worker, pause);
        }
        checkpoint(worker);
      }
    });
  };

  std::vector<std::future<void>> helpers;
  const auto workers = std::min(static_cast<std::size_t>(execution.threads), tasks);
  guarded([&] {
    for (std::size_t worker = 1; worker < workers; ++worker) {
      helpers.push_back(std::async(std::launch::async, work, static_cast<int>(worker)));
    }
  });
  work(0);
  for (auto& helper : helpers) {
    while (helper.wait_for(kReportEvery) != std::future_status::ready) {
      guarded([&] { checkpoint(0); });
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pyitr
