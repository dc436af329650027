#ifndef SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_
#define SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_

#include <string>

#include "base/src/bytes.h"
#include "proto/src/archive.h"
#include "saltus/moments.h"

namespace saltus::internal {

// In a message between processes.
void AppendMoments(std::string& bytes, const Moments& moments);
Moments TakeMoments(ByteReader& reader);

// In a checkpoint.
void WriteMoments(ArchiveWriter& archive, const Moments& moments);
Moments ReadMoments(ArchiveReader& archive);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_
