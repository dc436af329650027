#ifndef SALTUS_PROTO_SRC_OVERLAY_H_
#define SALTUS_PROTO_SRC_OVERLAY_H_

#include "proto/src/schema.h"

namespace saltus::internal {

// Puts what `changes` sets into `base`. Lists, and blocks that may differ as a whole when a run
// resumes, such as `stop`, are replaced; other blocks are changed field by field.
void Overlay(const Message& changes, Message& base);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_OVERLAY_H_
