#include "saltus/saltus.h"
#include "tasks/src/table/table_model.h"
#include "tests/fuzz/input_file.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using saltus::test::AllowRefusal;
  const std::string path = saltus::test::InputFile({data, size});
  AllowRefusal([&] {
    saltus::Policy policy = saltus::Policy::Load(path);
    std::vector<float> action(policy.actions().size());
    policy.Act(std::vector<float>(policy.observations(), 1), action);
  });
  AllowRefusal([&] {
    std::vector<float> weights(4);
    saltus::LoadWeights(path, {{"x", {4}}}, weights);
  });
  AllowRefusal([&] {
    saltus::internal::SafetensorsReader file{std::filesystem::path(path)};
    if (saltus::internal::TableModel::IsIn(file)) saltus::internal::TableModel::Load(file);
  });
  return 0;
}
