#include "proto/src/complete.h"
#include "proto/src/evokit.h"
#include "tests/fuzz/input_file.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using saltus::internal::Settings;
  using saltus::test::AllowRefusal;
  const std::string_view text(data, size);
  std::string complete;
  AllowRefusal([&] {
    complete = Complete(Settings::Of(saltus::ParseConfig(text)), saltus::internal::Use::kTask)
                   .ToConfig()
                   .ToText();
  });
  // What was accepted must be read back as it was written.
  if (saltus::ParseConfig(complete).ToText() != complete) std::abort();
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    AllowRefusal([&] { saltus::Config().Set(text.substr(0, equals), text.substr(equals + 1)); });
  }
  AllowRefusal([&] { saltus::internal::ImportEvoKit(text, "input"); });
  return 0;
}
