#include "core/src/weights/stored_moments.h"

namespace saltus::internal {

void AppendMoments(std::string& bytes, const Moments& moments) {
  Append(bytes, moments.count);
  AppendArray(bytes, moments.mean);
  AppendArray(bytes, moments.squares);
}

Moments TakeMoments(ByteReader& reader) {
  return {reader.Take<std::int64_t>(), reader.TakeArray<std::vector<double>>(),
          reader.TakeArray<std::vector<double>>()};
}

void WriteMoments(ArchiveWriter& archive, const Moments& moments) {
  pb::Record record;
  record.mutable_moments()->set_count(moments.count);
  record.mutable_moments()->set_features(moments.mean.size());
  archive.Write(record);
  archive.WriteArray(std::span(moments.mean));
  archive.WriteArray(std::span(moments.squares));
}

Moments ReadMoments(ArchiveReader& archive) {
  const pb::MomentsRecord record = archive.Read(pb::Record::kMoments).moments();
  archive.Require(IsCount(record.count()), "a counter");
  archive.RequireRoomFor(2.0 * sizeof(double) * static_cast<double>(record.features()));
  Moments moments{record.count(), std::vector<double>(record.features()),
                  std::vector<double>(record.features())};
  archive.ReadArray(std::span(moments.mean));
  archive.ReadArray(std::span(moments.squares));
  return moments;
}

}  // namespace saltus::internal
