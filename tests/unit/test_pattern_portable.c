/* The same tests on the vector code of machines without SSE2, such as arm64. */
#undef __SSE2__
#define SKIPPED_TESTS "a_slow_pattern_*" /* takes seconds, and no vector code */

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "filters/pattern/alphabet.c"
#include "filters/pattern/finder.c"
#include "filters/pattern/prefilter.c"
#include "tests/unit/test_pattern.c"
/* NOLINTEND(bugprone-suspicious-include) */
