#include "base/src/crew.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <sstream>
#include <string_view>
#include <thread>
#include <vector>

#include "base/src/machine.h"
#include "base/src/openmp.h"
#include "base/src/system.h"

namespace saltus::internal {
namespace {

using namespace std::chrono_literals;
using CrewClock = std::chrono::steady_clock;

thread_local bool in_crew_part = false;

// Spins for some microseconds, and returns whether `done` came true.
template <class Done>
bool SpinBriefly(Done done) {
  for (int i = 0; i < 512; ++i) {
    if (done()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
  return false;
}

// What a caller shares with one of its helper threads.
class alignas(128) Helper {
 public:
  explicit Helper(int number) : number_(number) {}

  // These are for the caller.
  void Offer(const FunctionRef<void(int)>& part) {
    part_ = &part;
    ++offers_;
    Become(kOffered);
  }
  bool Revoke() { return TakeOffer(kIdle); }
  void AwaitIdle() {
    const auto idle = [&] { return state_ == kIdle; };
    if (SpinBriefly(idle)) return;
    // It does not yield, which would cost a whole time slice beside a busy process.
    for (const auto end = CrewClock::now() + 500us; CrewClock::now() < end;) {
      if (SpinBriefly(idle)) return;
    }
    SleepUntil(idle);
  }
  void Dismiss() { Become(kDismissed); }

  // The helper thread's whole life.
  void Serve() {
    UseCores(cores_);
    while (state_ != kDismissed) {
      const std::uint64_t seen = offers_;
      if (Work()) continue;
      const auto called = [&] { return offers_ != seen || state_ != kIdle; };
      const Spin spin = SpinUntil(called);
      if (spin == Spin::kCrowded && !last_part_was_long_) {
        StandBack();
      } else if (spin != Spin::kCalled) {
        SleepUntil(called);
      }
    }
  }

 private:
  enum State : std::uint8_t { kIdle, kOffered, kWorking, kDismissed };
  enum class Spin : std::uint8_t { kCalled, kTired, kCrowded };

  bool TakeOffer(State next) {
    State expected = kOffered;
    return state_ == kOffered && state_.compare_exchange_strong(expected, next);
  }

  void Become(State state) {
    state_ = state;
    if (sleepers_ == 0) return;
    mutex_.lock();  // A sleeper that missed the new state has begun to wait by now.
    mutex_.unlock();
    changed_.notify_all();
  }

  template <class Done>
  void SleepUntil(Done done) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, done);
    --sleepers_;
  }

  bool Work() {
    if (!TakeOffer(kWorking)) return false;
    const auto start = CrewClock::now();
    CurrentOpenMp().set_max_active_levels(0);  // Each time, because the runtime may be new.
    (*part_)(number_);
    Become(kIdle);
    last_part_was_long_ = CrewClock::now() - start > 1ms;
    return true;
  }

  // A yield that takes long shows that another thread wants this core.
  template <class Done>
  Spin SpinUntil(Done done) {
    for (const auto end = CrewClock::now() + 3ms; !SpinBriefly(done);) {
      const auto before = CrewClock::now();
      if (before > end) return Spin::kTired;
      std::this_thread::yield();
      const auto after = CrewClock::now();
      if (after - before < 10us) continue;
      // What was lost long ago is forgotten.
      lost_ = std::max(lost_ - (before - last_loss_) / 8, {}) + (after - before);
      last_loss_ = after;
      if (lost_ < 1ms) continue;
      lost_ = {};
      return Spin::kCrowded;
    }
    return Spin::kCalled;
  }

  // On a crowded core, a short part would keep the caller waiting while its helper has no turn.
  // So for a while, which grows as long as the crowd stays, it takes only offers that outlast a
  // nap.
  void StandBack() {
    naps_ = CrewClock::now() - last_nap_ < 50ms ? std::min(2 * naps_, 128) : 1;
    for (int i = 0; i < naps_ && state_ != kDismissed; ++i) {
      const std::uint64_t seen = offers_;
      std::this_thread::sleep_for(1ms);
      if (offers_ == seen && Work()) break;
    }
    last_nap_ = CrewClock::now();
  }

  std::atomic<State> state_ = kIdle;
  std::atomic<int> sleepers_ = 0;
  std::atomic<std::uint64_t> offers_ = 0;
  const FunctionRef<void(int)>* part_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;

  // Only the helper thread uses these.
  alignas(128) int number_;
  // Found by the caller, so that a helper which starts late allocates nothing in a later step.
  std::vector<int> cores_ = CoresOfAllPlaces();
  bool last_part_was_long_ = false;
  int naps_ = 1;
  CrewClock::duration lost_{};
  CrewClock::time_point last_loss_;
  CrewClock::time_point last_nap_;
};

// The bytes that OMP_STACKSIZE asks for, or 0. A user's objective may need them.
std::size_t WantedStack() {
  const char* const setting = std::getenv("OMP_STACKSIZE");  // NOLINT(concurrency-mt-unsafe)
  std::istringstream text(setting != nullptr ? setting : "");
  std::size_t count = 0;
  char unit = 'K';
  text >> count >> unit;
  const std::size_t power = std::string_view("BKMG").find(static_cast<char>(std::toupper(unit)));
  return power == std::string_view::npos ? 0 : count << (10 * power);
}

void* ServeAsHelper(void* shared) {
  const std::unique_ptr<std::shared_ptr<Helper>> helper(
      static_cast<std::shared_ptr<Helper>*>(shared));
  in_crew_part = true;
  (*helper)->Serve();
  return nullptr;
}

class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    for (const auto& helper : helpers_) helper->Dismiss();
  }

  // It ends with its thread. A forked child has none of its helpers, so it starts a new one.
  static Crew& OfThisThread() {
    static const pthread_key_t kKey = [] {
      pthread_key_t key{};
      pthread_key_create(&key, [](void* crew) { delete static_cast<Crew*>(crew); });
      pthread_atfork(nullptr, nullptr, [] { pthread_setspecific(kKey, nullptr); });
      return key;
    }();
    if (pthread_getspecific(kKey) == nullptr) pthread_setspecific(kKey, new Crew);
    return *static_cast<Crew*>(pthread_getspecific(kKey));
  }

  void Run(int parts, FunctionRef<void(int)> part) {
    while (std::ssize(helpers_) < parts - 1 && Hire()) continue;
    const int helpers = std::min(parts - 1, static_cast<int>(helpers_.size()));
    for (int i = 0; i < helpers; ++i) helpers_[i]->Offer(part);
    part(0);
    for (int i = parts - 2; i >= 0; --i) {
      if (i >= helpers || helpers_[i]->Revoke()) part(i + 1);
    }
    for (int i = 0; i < helpers; ++i) helpers_[i]->AwaitIdle();
  }

 private:
  // Returns false if the system has no thread to spare.
  bool Hire() {
    helpers_.push_back(std::make_shared<Helper>(static_cast<int>(helpers_.size()) + 1));
    auto* const shared = new std::shared_ptr<Helper>(helpers_.back());
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (const std::size_t stack = WantedStack()) pthread_attr_setstacksize(&attributes, stack);
    pthread_t thread{};
    const bool started = pthread_create(&thread, &attributes, ServeAsHelper, shared) == 0;
    pthread_attr_destroy(&attributes);
    if (started) return true;
    delete shared;
    helpers_.pop_back();
    return false;
  }

  std::vector<std::shared_ptr<Helper>> helpers_;
};

}  // namespace

void RunOnCrew(int parts, FunctionRef<void(int)> part) {
  const OpenMp& openmp = CurrentOpenMp();
  if (in_crew_part || openmp.in_parallel() != 0) {
    for (int k = 0; k < parts; ++k) part(k);
    return;
  }
  const int levels = openmp.get_max_active_levels();
  openmp.set_max_active_levels(0);
  in_crew_part = true;
  Crew::OfThisThread().Run(parts, part);
  in_crew_part = false;
  openmp.set_max_active_levels(levels);
}

}  // namespace saltus::internal
