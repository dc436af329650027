#ifndef SALTUS_TASKS_SRC_SHIPPED_H_
#define SALTUS_TASKS_SRC_SHIPPED_H_

#include <filesystem>

// The files that are installed with the program or the Python package.
namespace saltus::internal {

// `name` is relative to the installation's prefix, which in Python is the package's folder. The
// result is empty if there is no such file.
std::filesystem::path ShippedFile(const std::filesystem::path& name);

// The path itself, or the shipped config of that name if the path is a bare name and no file.
// A bare name that is neither is refused with the list of shipped configs.
std::filesystem::path FindConfig(const std::filesystem::path& path);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_SHIPPED_H_
