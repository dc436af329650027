#ifndef SALTUS_RUN_SRC_CSV_DIALECT_H_
#define SALTUS_RUN_SRC_CSV_DIALECT_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "run/src/csv/numbers.h"

namespace saltus::internal {

// How a table was saved, as its first lines show.
struct Dialect {
  char separator = ',';
  std::int64_t header_line = 0;  // 0 if no row has any text.
  std::vector<std::string> header{};
  std::int64_t rival_line = 0;  // Above the header, if a row there could be one as well.
  bool row_names = false;       // The file's header lacks the first column, which `header` has.
};

// The lines within which the header must be.
inline constexpr std::int64_t kHeadLines = 100;

// The header is a row with the most of `names`, in any letter case. If none
// has any, it is the first that is as wide as the rows below it. `head` is whole lines.
Dialect FindDialect(std::string_view head, std::span<const std::string> names);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_CSV_DIALECT_H_
