#ifndef SALTUS_MPI_H_
#define SALTUS_MPI_H_

// Link saltus::mpi. This is all inline, so it is compiled against your own MPI.

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <stdexcept>
#include <string>
#include <vector>

#include "saltus/ranks.h"

namespace saltus {
namespace internal {

class MpiTransport final : public Transport {
 public:
  // MPI counts in int, so more than `most_bytes` are gathered in pieces.
  explicit MpiTransport(MPI_Comm communicator, std::size_t most_bytes = INT_MAX)
      : most_bytes_(most_bytes) {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0) throw std::invalid_argument("call MPI_Init_thread before MpiRanks");
    if (communicator == MPI_COMM_NULL) throw std::invalid_argument("the communicator is null");
    RequireOwnLauncher();
    Check(MPI_Comm_dup(communicator, &communicator_));
    Check(MPI_Comm_rank(communicator_, &rank_));
    Check(MPI_Comm_size(communicator_, &size_));
    Check(MPI_Query_thread(&thread_level_));
    counts_.resize(size_);
    offsets_.resize(size_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  ~MpiTransport() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0) MPI_Comm_free(&communicator_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  bool any_thread() const override { return thread_level_ >= MPI_THREAD_SERIALIZED; }

  void Gather(std::byte* buffer, std::span<const std::size_t> bounds) override {
    for (std::size_t begin = 0; begin < bounds.back(); begin += most_bytes_) {
      const auto within = [&](std::size_t bound) {
        return static_cast<int>(std::clamp(bound, begin, begin + most_bytes_) - begin);
      };
      for (int rank = 0; rank < size_; ++rank) {
        offsets_[rank] = within(bounds[rank]);
        counts_[rank] = within(bounds[rank + 1]) - offsets_[rank];
      }
      Check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, buffer + begin, counts_.data(),
                           offsets_.data(), MPI_BYTE, communicator_));
    }
  }

  void Send(int to, std::int64_t value, std::string_view bytes) override {
    std::string whole(reinterpret_cast<const char*>(&value), sizeof(value));
    whole += bytes;
    Check(MPI_Send(whole.data(), static_cast<int>(whole.size()), MPI_BYTE, to, 0, communicator_));
  }

  std::optional<Message> TryReceive() override {
    int found = 0;
    MPI_Status status;
    // One probe may only fetch a message from the network, for the next to find.
    for (int probe = 0; probe < 2 && found == 0; ++probe)
      Check(MPI_Iprobe(MPI_ANY_SOURCE, 0, communicator_, &found, &status));
    if (found == 0) return std::nullopt;
    int size = 0;
    Check(MPI_Get_count(&status, MPI_BYTE, &size));
    Message message{.from = status.MPI_SOURCE, .bytes = std::string(size, '\0')};
    Check(MPI_Recv(message.bytes.data(), size, MPI_BYTE, message.from, 0, communicator_, &status));
    message.bytes.copy(reinterpret_cast<char*>(&message.value), sizeof(message.value));
    message.bytes.erase(0, sizeof(message.value));
    return message;
  }

 private:
  static void RequireOwnLauncher() {
    int processes = 0;
    Check(MPI_Comm_size(MPI_COMM_WORLD, &processes));
    if (processes > 1) return;
    std::string library(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
    int length = 0;
    Check(MPI_Get_library_version(library.data(), &length));
    RefuseForeignLauncher(library.substr(0, library.find('\0')));
  }

  static void Check(int result) {
    if (result == MPI_SUCCESS) return;
    std::string text(MPI_MAX_ERROR_STRING, '\0');
    int length = 0;
    MPI_Error_string(result, text.data(), &length);
    throw std::runtime_error("MPI failed: " + text.substr(0, length));
  }

  std::size_t most_bytes_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int thread_level_ = 0;
  std::vector<int> counts_;
  std::vector<int> offsets_;
};

}  // namespace internal

// For RunOptions::ranks. Every rank of the communicator calls it. Saltus talks on a duplicate, so
// its messages never meet yours. With MPI_THREAD_SERIALIZED, ranks that finish early take over
// work within a generation; with less, their shares adapt only from one generation to the next.
inline Ranks MpiRanks(MPI_Comm communicator) {
  return std::make_shared<internal::MpiTransport>(communicator);
}

}  // namespace saltus

#endif  // SALTUS_MPI_H_
