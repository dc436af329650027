#ifndef SALTUS_CORE_SRC_ENGINE_ADVICE_H_
#define SALTUS_CORE_SRC_ENGINE_ADVICE_H_

#include <string>
#include <vector>

#include "core/src/engine/search.h"

// What to tell a user whose defaults do not suit the size of their variables. Mostly it is nothing.
namespace saltus::internal {

// For a search that has not yet moved.
std::string AdviceOnStart(const Search& search);
// For a search that has ended at this mean, as a point.
std::string AdviceOnEnd(const Search& search, ConstValues mean);
// For a search that has ended with a front or an archive, and these figures.
std::vector<std::string> AdviceOnCollection(const Search& search, const Report& figures);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_ADVICE_H_
