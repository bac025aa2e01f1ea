// Threads, progress and interruption for every native routine.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace pyitr {

struct Execution {
  int threads = 1;
  // Gets the share done, on the calling thread only. It stops the work by throwing.
  std::function<void(double)> progress;
};

// Calls body(task, worker) once for each task, with worker < execution.threads. An interrupt
// waits for the tasks under way, so keep each well under a second.
template <class Body>
void parallel_for(std::size_t tasks, const Execution& execution, Body&& body) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kReportEvery = std::chrono::milliseconds(50);

  std::atomic<std::size_t> next{0};
  std::exception_ptr failure;
  std::mutex failure_lock;
  auto work = [&](int worker) {
    try {
      auto reported = Clock::now();
      for (std::size_t task = next++; task < tasks; task = next++) {
        body(task, worker);
        if (worker == 0 && execution.progress && Clock::now() - reported > kReportEvery) {
          execution.progress(static_cast<double>(task + 1) / static_cast<double>(tasks));
          reported = Clock::now();
        }
      }
    } catch (...) {
      next = tasks;
      const std::lock_guard guard(failure_lock);
      if (!failure) failure = std::current_exception();
    }
  };
  {
    struct Helpers : std::vector<std::thread> {
      ~Helpers() {
        for (auto& helper : *this) helper.join();
      }
    } helpers;
    const auto workers = std::min(static_cast<std::size_t>(execution.threads), tasks);
    for (std::size_t worker = 1; worker < workers; ++worker) {
      helpers.emplace_back(work, static_cast<int>(worker));
    }
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pyitr
