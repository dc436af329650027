#ifndef SALTUS_TASKS_SRC_LOOKUP_H_
#define SALTUS_TASKS_SRC_LOOKUP_H_

#include <map>
#include <string>

#include "base/src/errors.h"
#include "proto/src/settings.h"
#include "proto/src/spelling.h"

namespace saltus::internal {

// What the config's field at `path` names, in any letter case. Refuses an unknown name.
template <class Value>
Value LookUp(const Settings& settings, std::string_view path, const std::string& name,
             const std::map<std::string, Value>& known) {
  if (const auto found = known.find(LowerCase(name)); found != known.end()) return found->second;
  std::string names;
  for (const auto& entry : known) names += (names.empty() ? "" : ", ") + entry.first;
  settings.Reject(path, Quoted(name), "must be one of " + names);
}

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_LOOKUP_H_
