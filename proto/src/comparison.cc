#include "proto/src/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "proto/src/schema.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

struct Comparison {
  const Settings& settings;
  std::string source;  // Where the other config is, and why they must agree.
  bool (*may_differ)(const Field&);
  bool only_where_both = false;

  static int Count(const Message& message, const Field& field) {
    const auto& reflection = *message.GetReflection();
    return field.is_repeated() ? reflection.FieldSize(message, &field)
                               : static_cast<int>(reflection.HasField(message, &field));
  }

  static std::string Describe(const Message& message, const Field& field, int item) {
    if (item >= Count(message, field)) return "left out";
    return field.message_type() != nullptr
               ? "given"
               : PrintValue(message, field, field.is_repeated() ? item : -1);
  }

  void Compare(const Message& saved, const Message& given, const std::string& parent) const {
    const Descriptor& type = *saved.GetDescriptor();
    // Another strategy, rule or task explains every other difference.
    for (int i = 0; i < type.oneof_decl_count(); ++i) {
      const Field* before = Chosen(saved, type.oneof_decl(i)->name());
      const Field* now = Chosen(given, type.oneof_decl(i)->name());
      if (before != nullptr && now != nullptr && before != now)
        settings.Reject(FieldPath(parent, *now), "",
                        fmt::format("is given now, but {} {}", before->name(), source));
    }
    for (int f = 0; f < type.field_count(); ++f) {
      const Field& field = *type.field(f);
      if (may_differ(field)) continue;
      if (only_where_both && std::min(Count(saved, field), Count(given, field)) == 0) continue;
      for (int item = 0; item < std::max(Count(saved, field), Count(given, field)); ++item) {
        const int index = field.is_repeated() ? item : -1;
        const std::string path = FieldPath(parent, field, index);
        const std::string before = Describe(saved, field, item);
        if (const std::string now = Describe(given, field, item); now != before) {
          settings.Reject(path, "", fmt::format("is {} now, but {} {}", now, before, source));
        }
        if (field.message_type() != nullptr)
          Compare(ChildOf(saved, field, index), ChildOf(given, field, index), path);
      }
    }
  }
};

}  // namespace

void RequireResumable(const pb::Config& saved, const Settings& settings, std::string_view source,
                      bool only_where_both) {
  const char* const way = saved.task().has_module() ? "saltus.torch.load"
                          : JudgedOnTests(saved)    ? "start_weights"
                                                    : "`prior` or start_weights";
  Comparison{settings,
             fmt::format("in {}; it cannot change when a run resumes, but a new run can begin from "
                         "this one with {}",
                         source, way),
             [](const Field& field) { return SpecOf(field).resumable(); }, only_where_both}
      .Compare(saved, settings.message, "");
}

void RequireSameOnRanks(const pb::Config& leaders, const Settings& settings) {
  Comparison{settings, "on rank 0; ranks may differ only in threads and paths",
             [](const Field& field) { return SpecOf(field).path() || field.name() == "threads"; }}
      .Compare(leaders, settings.message, "");
}

}  // namespace saltus::internal
