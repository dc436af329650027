#ifndef SALTUS_CORE_SRC_WEIGHTS_SAFETENSORS_H_
#define SALTUS_CORE_SRC_WEIGHTS_SAFETENSORS_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/src/files.h"
#include "base/src/values.h"
#include "saltus/layout.h"

// The safetensors format: the length of a JSON header, the header, and the tensors' bytes.
namespace saltus::internal {

using Metadata = std::map<std::string, std::string>;

// Vectors that are stored as F64, beside the weights.
using ExactTensors = std::map<std::string, std::vector<double>>;

// Refuses a name that the format does not allow.
void RequireStorableName(const std::string& name);

void WriteSafetensors(const std::filesystem::path& path, const Layout& layout, ConstValues weights,
                      const Metadata& metadata = {}, const ExactTensors& exact = {});
// The same for one or more rows of weights. Each tensor gets a first dimension that runs over them,
// and the exact ones hold their rows end to end.
void WriteSafetensorRows(const std::filesystem::path& path, const Layout& layout,
                         std::span<const ConstValues> rows, const Metadata& metadata,
                         const ExactTensors& exact);

// A file of weights, or one row of a file that WriteSafetensorRows wrote.
struct WeightsSource {
  std::filesystem::path path;
  std::optional<std::size_t> row{};
};

// Refuses a damaged file by name, and allocates nothing on the word of its header alone.
class SafetensorsReader {
 public:
  struct Entry {
    std::string type;
    std::vector<std::int64_t> shape;
    std::uint64_t begin = 0;  // In its file.
    std::uint64_t end = 0;
    std::size_t file = 0;  // Which of the shards, if there are several.
  };

  // `path` is a safetensors file, or the *.index.json of several, which are then read as one.
  explicit SafetensorsReader(const std::filesystem::path& path);
  explicit SafetensorsReader(const WeightsSource& source);

  const Metadata& metadata() const { return metadata_; }
  // A value of the metadata, which must be there, and the same in all shards that have it.
  const std::string& Text(const std::string& key) const;
  // Refuses a file whose value for `key` is another version.
  void RequireFormat(const std::string& key, std::string_view version) const;
  const std::map<std::string, Entry>& entries() const { return entries_; }

  // The layout's tensors, matched by name and shape. The file may hold others too.
  // F16, BF16 and F64 are converted.
  std::vector<float> Read(const Layout& layout);
  // The same in double, with F64 as it is.
  std::vector<double> ReadDoubles(const Layout& layout);
  bool HoldsDoubles(const Layout& layout) const;
  // A vector of finite values, with F64 as it is.
  std::vector<double> ReadExact(const std::string& name, std::size_t size);

  // Throws std::invalid_argument, with the file's name.
  [[noreturn]] void Reject(std::string_view problem) const;

 private:
  void ReadHeader();
  void ParseHeader(const std::string& header, std::uint64_t data_begin);
  void JoinShards();
  const Entry& Match(const Layout::Tensor& tensor) const;
  void ReadBytes(const Entry& entry, std::span<std::byte> bytes);
  void ReadTensor(const Entry& entry, std::span<float> values);

  std::filesystem::path path_;
  std::vector<std::unique_ptr<File>> files_;
  Metadata metadata_;
  std::set<std::string> disputed_;  // Keys of the metadata on which shards differ.
  std::map<std::string, Entry> entries_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_WEIGHTS_SAFETENSORS_H_
