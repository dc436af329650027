#ifndef SALTUS_RUN_SRC_PRIOR_EXPERIENCE_H_
#define SALTUS_RUN_SRC_PRIOR_EXPERIENCE_H_

#include <span>
#include <vector>

#include "core/src/strategies/strategy.h"
#include "run/src/prior/prior.h"

// What evaluated points say about where to search. They are sorted from the best, and not empty.
namespace saltus::internal {

// How many of so many points make the elite.
std::size_t EliteSize(const Space& space, std::size_t count);

// `count` of the points have a say in how narrow the search begins.
Experience ExperienceOf(const Space& space, std::span<const Prior::Known> ranked,
                        std::size_t count);

// This share of the way from the best point to their mean, weighted by rank. It keeps the best
// point's integers and choices.
std::vector<double> CentreOf(const Space& space, std::span<const Prior::Known> ranked,
                             double share);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_PRIOR_EXPERIENCE_H_
