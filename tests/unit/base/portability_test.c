#include <criterion/criterion.h>
#include <string.h>

#include "stctrace/memory.h"
#include "stctrace/pattern.h"
#include "stctrace/syscall.h"

Test(portability, patterns_match_alike_without_glibc)
{
    static const char *const patterns[] = {
        "*.so?(.*)",        "@(a|b?(_c)|d.*)",        "x-+([a-z0-9-])_y",
        "s.?(p)r?(64|v2)*", "*/@(a.cfg|c/*|<*>|*-p)", "@(b[1-4]|b2_c).@(png|gp)"};
    static const char *const texts[] = {
        "",      "l.so",   "l.so.6", "l.sox",    "a",        "b",      "b_c",   "b_",     "d.e",
        "x-_y",  "x-a_y",  "x-A_y",  "x-a-2q_y", "s.r",      "s.pr64", "s.p",   "/u/c/d", "/<s>",
        "a.cfg", "/a.cfg", "b3.gp",  "b5.gp",    "b2_c.png", "b2_c.p", "/t/s-p"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        int matched = 0;
        for (size_t j = 0; j < COUNT_OF(texts); j++) {
            bool matches = pattern_matches_unaided(patterns[i], texts[j]);
            cr_assert_eq(matches, pattern_matches(patterns[i], texts[j]), "%s on %s", patterns[i],
                         texts[j]);
            matched += matches;
        }
        cr_assert_geq(matched, 2, "%s", patterns[i]);
    }
}

#if defined __GLIBC__ && __GLIBC_MINOR__ >= 32
Test(portability, errors_have_the_names_that_glibc_gives_them)
{
    for (int error = 1; error < 200; error++) {
        const char *ours = errno_name(error), *theirs = strerrorname_np(error);
        cr_assert_str_eq(ours ? ours : "", theirs ? theirs : "");
    }
}
#endif
