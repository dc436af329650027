#ifndef SALTUS_CORE_SRC_NOISE_CHOICE_H_
#define SALTUS_CORE_SRC_NOISE_CHOICE_H_

#include <cstdint>
#include <vector>

#include "core/src/noise/stream.h"

namespace saltus::internal {

// `count` different numbers below `among`, in random order: the first places of a Fisher-Yates
// shuffle. It takes time in proportion to `count`.
std::vector<std::uint32_t> ChooseDistinct(const Stream& stream, std::uint32_t count,
                                          std::uint32_t among);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NOISE_CHOICE_H_
