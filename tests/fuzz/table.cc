#include "tasks/src/table/table.h"

#include "tests/fuzz/input_file.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using saltus::internal::ReadTable;
  using saltus::test::AllowRefusal;
  using Target = saltus::internal::TableRequest::Target;
  const std::string path = saltus::test::InputFile({data, size});
  AllowRefusal([&] { ReadTable({.path = path, .kind = Target::kNumbers}).Checksum(); });
  AllowRefusal([&] {
    ReadTable({.path = path, .kind = Target::kClasses, .target = "outcome", .client = "clinic"});
  });
  AllowRefusal([&] { ReadTable({.path = path, .features = {"x"}}); });
  return 0;
}
