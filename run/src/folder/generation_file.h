#ifndef SALTUS_RUN_SRC_FOLDER_GENERATION_FILE_H_
#define SALTUS_RUN_SRC_FOLDER_GENERATION_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/src/files.h"

namespace saltus::internal {

// A CSV file with a row for each generation, which starts with its number.
class GenerationFile {
 public:
  // Of what the file holds already, only whole rows before `generation` are kept.
  GenerationFile(const std::filesystem::path& path, std::string_view header,
                 std::int64_t generation);

  // Rows are written in batches that span at most a fraction of a second of training.
  void Add(std::string_view row, double seconds);
  void Sync();

  // The last generation that had a row when the file was opened, or 0.
  std::int64_t last_kept() const { return last_kept_; }

 private:
  void Flush();

  File file_;
  std::int64_t last_kept_ = 0;
  std::string pending_;
  double flushed_at_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_GENERATION_FILE_H_
