#ifndef SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_
#define SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_

#include <string>

#include "base/src/bytes.h"
#include "proto/src/checkpoint.h"
#include "saltus/moments.h"

namespace saltus::internal {

// In a message between processes.
void AppendMoments(std::string& bytes, const Moments& moments);
Moments TakeMoments(ByteReader& reader);

// In a checkpoint.
void WriteMoments(CheckpointWriter& checkpoint, const Moments& moments);
Moments ReadMoments(CheckpointReader& checkpoint);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_
