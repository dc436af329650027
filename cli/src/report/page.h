#ifndef SALTUS_CLI_SRC_REPORT_PAGE_H_
#define SALTUS_CLI_SRC_REPORT_PAGE_H_

#include <filesystem>
#include <span>
#include <string_view>

namespace saltus::internal {

// Writes one self-contained HTML page about some run folders, atomically.
void WriteReport(std::span<const std::filesystem::path> folders, const std::filesystem::path& out);

// page.html with its style and scripts, Chart.js among them. The build generates this.
std::string_view PageTemplate();

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_REPORT_PAGE_H_
