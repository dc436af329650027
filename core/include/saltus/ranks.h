#ifndef SALTUS_RANKS_H_
#define SALTUS_RANKS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "saltus/api.h"

namespace saltus {
namespace internal {

// What Saltus needs of MPI. Two threads never call it at once.
class Transport {
 public:
  struct Message {
    int from = 0;
    std::int64_t value = 0;
    std::string bytes{};
  };

  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  // Whether threads other than the one that started the run may send and receive.
  virtual bool any_thread() const = 0;

  // All ranks call it. Rank r's bytes, from bounds[r] to bounds[r + 1], reach the others' buffers.
  virtual void Gather(std::byte* buffer, std::span<const std::size_t> bounds) = 0;
  virtual void Send(int to, std::int64_t value, std::string_view bytes) = 0;
  virtual std::optional<Message> TryReceive() = 0;
};

// For a process that MPI, which names itself so, takes for the only one. Throws
// std::invalid_argument if a launcher has started several.
SALTUS_API void RefuseForeignLauncher(std::string_view library);

}  // namespace internal

// The processes that share a run. MpiRanks, in <saltus/mpi.h>, makes one.
using Ranks = std::shared_ptr<internal::Transport>;

}  // namespace saltus

#endif  // SALTUS_RANKS_H_
