#ifndef SALTUS_SALTUS_H_
#define SALTUS_SALTUS_H_

// The whole public API, but for <saltus/mpi.h>.

#include "saltus/aggregator.h"
#include "saltus/config.h"
#include "saltus/custom_rule.h"
#include "saltus/custom_strategy.h"
#include "saltus/engine.h"
#include "saltus/environment.h"
#include "saltus/evaluations.h"
#include "saltus/federate.h"
#include "saltus/history.h"
#include "saltus/layout.h"
#include "saltus/minimize.h"
#include "saltus/moments.h"
#include "saltus/optimizer.h"
#include "saltus/policy.h"
#include "saltus/ranks.h"
#include "saltus/report.h"
#include "saltus/run.h"
#include "saltus/sampler.h"
#include "saltus/ticket.h"
#include "saltus/train.h"
#include "saltus/view.h"
#include "saltus/weightless.h"

#endif  // SALTUS_SALTUS_H_
