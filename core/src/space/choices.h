#ifndef SALTUS_CORE_SRC_SPACE_CHOICES_H_
#define SALTUS_CORE_SRC_SPACE_CHOICES_H_

#include <span>

#include "core/src/space/space.h"
#include "core/src/weights/safetensors.h"

// A point holds a choice as its index. Its file also has the text, which outlasts a change of list.
namespace saltus::internal {

// Nothing, if no variable is a choice.
Metadata DescribeChoices(const pb::Config& config, const Space& space, ConstValues point);

// Corrects a point that was read from `file` to the config's own lists. Refuses a text that they
// lack.
void MatchChoices(const pb::Config& config, const Space& space, const SafetensorsReader& file,
                  std::span<double> point);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_SPACE_CHOICES_H_
