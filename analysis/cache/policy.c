#include "analysis/cache/policy.h"

#define POINT_TO_POLICY(name) &name##_policy,

const struct policy *const policies[POLICY_COUNT] = {FOR_EACH_POLICY(POINT_TO_POLICY)};
