#ifndef SALTUS_CLI_SRC_REPORT_FIGURES_H_
#define SALTUS_CLI_SRC_REPORT_FIGURES_H_

#include <filesystem>
#include <span>
#include <string>

#include "base/src/function_ref.h"

namespace saltus::internal {

// Calls `take` with the named columns of each row of a run's CSV file, which may be missing or
// still being written. An empty cell is NaN, but the last of the columns always has a number.
void ReadFigures(const std::filesystem::path& path, std::span<const std::string> names,
                 FunctionRef<void(std::span<const double>)> take);

// Six digits are more than a chart shows, and keep the page small.
double Rounded(double value);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_REPORT_FIGURES_H_
