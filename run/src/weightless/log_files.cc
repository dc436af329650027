#include "run/src/weightless/log_files.h"

#include <fcntl.h>

#include <algorithm>
#include <vector>

#include "base/src/errors.h"
#include "base/src/files.h"
#include "base/src/records.h"
#include "proto/src/paths.h"
#include "run/src/folder/numbered_files.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

constexpr NumberedFiles kSnapshotFiles{"snapshot-", ".safetensors"};

// Of the file's first `size` bytes, which it has.
std::uint32_t ChecksumOfFile(const fs::path& path, std::uint64_t size) {
  constexpr std::uint64_t kChunkBytes = 1 << 18;
  File file(path, O_RDONLY);
  std::vector<std::byte> chunk;
  std::uint32_t checksum = 0;
  for (std::uint64_t done = 0; done < size; done += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, size - done));
    checksum = Crc32(checksum, std::span(chunk).first(file.Read(chunk)));
  }
  return checksum;
}

}  // namespace

SavedLog::SavedLog(CheckpointReader& checkpoint) : search(ReadSavedSearch(checkpoint)) {
  checkpoint.EnterSection(kLogSection);
  record = checkpoint.Read(pb::Record::kWeightless).weightless();
  checkpoint.Require(
      record.snapshot().generation() >= 0 && record.snapshot().generation() <= generations(),
      "its snapshot");
}

void SavedLog::RequireRowsIn(const fs::path& folder) const {
  if (generations() == 0) return;
  const fs::path path = folder / kMeritsFile;
  const std::uint64_t row_bytes = sizeof(double) * search.settings.message.population();
  if (!fs::exists(path)) throw DamagedFile(path.string() + " is missing");
  if (fs::file_size(path) / row_bytes < static_cast<std::uint64_t>(generations()) ||
      ChecksumOfFile(path, generations() * row_bytes) != record.log_checksum()) {
    throw DamagedFile(fmt::format("{} is cut short or damaged before generation {}", path.string(),
                                  generations()));
  }
}

void SavedLog::RequireStart(std::uint32_t checksum, const fs::path& folder) const {
  if (search.record.data_checksum() == checksum) return;
  Refuse(
      "the run in {} began from other weights than the model has now; a run is replayed from its "
      "start, so load the model afresh and in the same dtype, or build it with the same seed",
      folder.string());
}

fs::path SavedLog::FindSnapshot(const fs::path& folder, std::int64_t generations) const {
  const fs::path path = folder / kSnapshotFiles.NameOf(record.snapshot().generation());
  const bool usable = record.has_snapshot() && record.snapshot().generation() <= generations &&
                      fs::is_regular_file(path) &&
                      ChecksumOfFile(path, fs::file_size(path)) == record.snapshot().checksum();
  return usable ? path : fs::path();
}

void AppendMerits(const fs::path& file, std::uint64_t kept, std::span<const double> merits) {
  File log(file, O_WRONLY | O_CREAT);
  log.Truncate(kept * sizeof(double));
  log.Seek(kept * sizeof(double));
  log.Write(std::as_bytes(merits));
  log.Sync();
}

std::int64_t ReplayMerits(const fs::path& file, const Steps& steps, std::size_t population,
                          std::int64_t first, std::int64_t end, const WeightKeeper& keeper) {
  if (end == 0) return 0;
  File log(file, O_RDONLY);
  std::vector<double> merits(population);
  std::int64_t count = 0;
  for (std::int64_t generation = 0; generation < end; ++generation) {
    const auto bytes = std::as_writable_bytes(std::span(merits));
    if (log.Read(bytes) != bytes.size())
      Refuse("{} was cut short while it was read", file.string());
    if (!Steps::Moves(merits)) continue;
    ++count;
    if (generation < first) continue;
    if (const auto step = steps.Make(generation, count, merits); !step || !keeper.apply(*step))
      Refuse("the step of generation {} is too large for the model's type", generation + 1);
  }
  return count;
}

pb::WeightlessRecord::Snapshot WriteSnapshot(const fs::path& folder, std::int64_t generation,
                                             const WeightKeeper& keeper) {
  const fs::path path = folder / kSnapshotFiles.NameOf(generation);
  const fs::path partial = path.string().append(kPartialSuffix);
  keeper.save(partial);
  File(partial, O_RDONLY).Sync();
  fs::rename(partial, path);
  pb::WeightlessRecord::Snapshot snapshot;
  snapshot.set_generation(generation);
  snapshot.set_checksum(ChecksumOfFile(path, fs::file_size(path)));
  return snapshot;
}

void RemoveOtherSnapshots(const fs::path& folder, std::int64_t generation) {
  for (const fs::path& partial : kSnapshotFiles.List(folder, kPartialSuffix)) fs::remove(partial);
  for (const fs::path& snapshot : kSnapshotFiles.List(folder)) {
    if (snapshot.filename() != kSnapshotFiles.NameOf(generation)) fs::remove(snapshot);
  }
}

}  // namespace saltus::internal
