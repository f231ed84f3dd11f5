#include "moontick_limits.h"

mt_limits mt_limits_defaults(void) {
#define MT_LIMIT_DEFAULT(name, fallback, meaning) .name = (fallback),
  return (mt_limits){MT_LIMITS(MT_LIMIT_DEFAULT)};
}
