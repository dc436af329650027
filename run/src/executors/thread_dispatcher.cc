#include "run/src/executors/thread_dispatcher.h"

#include <algorithm>

namespace saltus::internal {

ThreadDispatcher::~ThreadDispatcher() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  started_.notify_all();
  dispatch_.evaluator.Halt();
  for (std::thread& thread : threads_) thread.join();
}

int ThreadDispatcher::Vacancies() {
  workers_ = WorkersOf(dispatch_.config, dispatch_.evaluator);
  return std::max(workers_ - under_way_, 0);
}

void ThreadDispatcher::Score(Flier& flier, int worker) {
  dispatch_.executor.ScoreHere(dispatch_.flight.CandidatesOf(flier), worker, flier.outcome,
                               dispatch_.interrupt);
}

void ThreadDispatcher::Start(Flier& flier) {
  ++under_way_;
  if (may_borrow_ && workers_ == 1 && threads_.empty()) {
    if (!dispatch_.interrupt) Score(flier, 0);
    return done_.push_back(&flier);
  }
  if (std::ssize(threads_) < under_way_)
    threads_.emplace_back(&ThreadDispatcher::Work, this, static_cast<int>(threads_.size()));
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(&flier);
  }
  started_.notify_one();
}

void ThreadDispatcher::Work(int worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock, [&] { return closing_ || !waiting_.empty(); });
    if (closing_ || error_ || dispatch_.interrupt) return;
    Flier* const flier = waiting_.front();
    waiting_.pop_front();
    lock.unlock();
    std::exception_ptr error;
    try {
      Score(*flier, worker);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!error_) error_ = error;
    done_.push_back(flier);
    ended_.notify_one();
  }
}

bool ThreadDispatcher::Take(std::deque<Flier*>& done, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, patience, [&] { return !done_.empty(); });
  // An evaluation that an interrupt cut short looks like a failure.
  if (dispatch_.interrupt) return false;
  if (error_) std::rethrow_exception(error_);
  done.insert(done.end(), done_.begin(), done_.end());
  under_way_ -= static_cast<int>(done_.size());
  done_.clear();
  return true;
}

}  // namespace saltus::internal
