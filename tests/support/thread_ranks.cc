#include "tests/support/thread_ranks.h"

#include <algorithm>
#include <barrier>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace saltus::test {
namespace {

using internal::Transport;

struct Job {
  explicit Job(int count) : barrier(count), buffers(count), inboxes(count) {}

  std::barrier<> barrier;
  std::vector<std::byte*> buffers;
  std::mutex mutex;
  std::vector<std::deque<Transport::Message>> inboxes;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(Job& job, int rank, bool any_thread)
      : job_(job), rank_(rank), any_thread_(any_thread) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(job_.buffers.size()); }
  bool any_thread() const override { return any_thread_; }

  void Gather(std::byte* buffer, std::span<const std::size_t> bounds) override {
    job_.buffers[rank_] = buffer;
    job_.barrier.arrive_and_wait();
    for (int other = 0; other < size(); ++other) {
      const std::byte* theirs = job_.buffers[other];
      if (other != rank_)
        std::copy(theirs + bounds[other], theirs + bounds[other + 1], buffer + bounds[other]);
    }
    job_.barrier.arrive_and_wait();
  }

  void Send(int to, std::int64_t value, std::string_view bytes) override {
    if (!any_thread_) throw std::logic_error("a rank without threads was asked to send");
    const std::lock_guard lock(job_.mutex);
    job_.inboxes[to].push_back({rank_, value, std::string(bytes)});
  }

  std::optional<Message> TryReceive() override {
    const std::lock_guard lock(job_.mutex);
    if (job_.inboxes[rank_].empty()) return std::nullopt;
    Message message = std::move(job_.inboxes[rank_].front());
    job_.inboxes[rank_].pop_front();
    return message;
  }

 private:
  Job& job_;
  int rank_;
  bool any_thread_;
};

}  // namespace

void OnRanks(int count, const std::function<void(const Ranks&)>& body, bool any_thread) {
  Job job(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int rank = 0; rank < count; ++rank)
    threads.emplace_back(body, std::make_shared<ThreadTransport>(job, rank, any_thread));
}

}  // namespace saltus::test
