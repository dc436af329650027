#ifndef SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_
#define SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_

#include <string>

#include "base/src/bytes.h"
#include "proto/src/checkpoint.h"
#include "saltus/moments.h"

namespace saltus::internal {

// In a message between processes.
inline void AppendMoments(std::string& bytes, const Moments& moments) {
  Append(bytes, moments.count);
  AppendArray(bytes, moments.mean);
  AppendArray(bytes, moments.squares);
}

inline Moments TakeMoments(ByteReader& reader) {
  return {reader.Take<std::int64_t>(), reader.TakeArray<std::vector<double>>(),
          reader.TakeArray<std::vector<double>>()};
}

// In a checkpoint.
inline void WriteMoments(CheckpointWriter& checkpoint, const Moments& moments) {
  pb::Record record;
  record.mutable_moments()->set_count(moments.count);
  record.mutable_moments()->set_features(moments.mean.size());
  checkpoint.Write(record);
  checkpoint.WriteArray(std::span(moments.mean));
  checkpoint.WriteArray(std::span(moments.squares));
}

inline Moments ReadMoments(CheckpointReader& checkpoint) {
  const pb::MomentsRecord record = checkpoint.Read(pb::Record::kMoments).moments();
  checkpoint.Require(IsCount(record.count()), "a counter");
  checkpoint.RequireRoomFor(2.0 * sizeof(double) * static_cast<double>(record.features()));
  Moments moments{record.count(), std::vector<double>(record.features()),
                  std::vector<double>(record.features())};
  checkpoint.ReadArray(std::span(moments.mean));
  checkpoint.ReadArray(std::span(moments.squares));
  return moments;
}

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_WEIGHTS_STORED_MOMENTS_H_
