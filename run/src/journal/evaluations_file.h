#ifndef SALTUS_RUN_SRC_JOURNAL_EVALUATIONS_FILE_H_
#define SALTUS_RUN_SRC_JOURNAL_EVALUATIONS_FILE_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "base/src/files.h"
#include "core/src/space/space.h"
#include "saltus_private/checkpoint.pb.h"

namespace saltus::internal {

inline constexpr std::string_view kEvaluationsFile = "evaluations.csv";

// The journal as a table for people. It is written anew whenever a run starts.
class EvaluationsFile {
 public:
  // The config and the space outlive it.
  EvaluationsFile(const std::filesystem::path& path, const pb::Config& config, const Space& space);

  // Holds a row back until Flush, or until a row of another generation comes.
  void Add(const pb::JournalRecord& record);
  // Writes the rows that were held back, and with `sort` puts their generation in order.
  void Flush(bool sort);

 private:
  std::string RowOf(const pb::JournalRecord& record) const;

  const pb::Config& config_;
  const Space& space_;
  File file_;
  std::int64_t generation_ = 0;
  std::uint64_t offset_;                           // Of the generation's first row.
  std::multimap<std::int64_t, std::string> rows_;  // By member.
  std::string held_;
  bool sorted_ = true;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_JOURNAL_EVALUATIONS_FILE_H_
