#include "saltus/saltus.h"
#include "tests/fuzz/input_file.h"

// The index of weights that are in two files.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::filesystem::path folder = saltus::test::EmptyFolder();
  std::vector<float> weights(4);
  saltus::SaveWeights(folder / "1.safetensors", {{"a", {2}}}, std::span(weights).first(2));
  saltus::SaveWeights(folder / "2.safetensors", {{"b", {2}}}, std::span(weights).last(2));
  saltus::test::WriteInput(folder / "model.index.json", {data, size});
  saltus::test::AllowRefusal([&] {
    saltus::LoadWeights(folder / "model.index.json", {{"a", {2}}, {"b", {2}}}, weights);
  });
  std::filesystem::remove_all(folder);
  return 0;
}
