#include "tracer/probe/spec.h"

#include "tests/support/shell.h"
#include "tracer/probe/nearest.h"

static struct probe_spec parsed(const char *text)
{
    struct probe_spec spec;
    struct failure failure = {0};
    cr_assert(spec_parse(text, &spec, &failure), "%s", failure.message);
    return spec;
}

Test(probe_spec, places)
{
    static const struct {
        const char *text, *library, *symbol;
        uint64_t offset;
        bool is_return;
    } cases[] = {
        {" f ", NULL, "f", 0, false},
        {"f+010", NULL, "f", 10, false},
        {"libc.so.6:f+0x1f", "libc.so.6", "f", 31, false},
        {"libstdc++:a::b%return PID", "libstdc++", "a::b", 0, true},
        {"a::b(int, char) const%return STACK", NULL, "a::b(int, char) const", 0, true},
        {"a::operator+", NULL, "a::operator+", 0, false},
        {"a::operator< PID", NULL, "a::operator<", 0, false},
        {"memcpy@GLIBC_2.14+4", NULL, "memcpy", 4, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct probe_spec spec = parsed(cases[i].text);
        cr_assert_str_eq(spec.library ? spec.library : "",
                         cases[i].library ? cases[i].library : "");
        cr_assert_str_eq(spec.symbol, cases[i].symbol);
        assert_number(spec.offset, cases[i].offset);
        assert_number(spec.is_return, cases[i].is_return);
        spec_free(&spec);
    }
}

Test(probe_spec, captures)
{
    struct probe_spec spec = parsed("syscall:read stack reg %RDI REG $eax pid");
    struct buffer text = {0};
    spec_describe(&spec, &text);
    cr_assert_str_eq(buffer_string(&text), "syscall:read PID REG rdi REG eax STACK");
    assert_number(spec.call, CALL_read);
    buffer_free(&text);
    spec_free(&spec);
}

Test(probe_spec, mistakes)
{
    static const char *const cases[][2] = {
        {"", "the place is"},
        {":f", "the place is"},
        {"libc:", "the place is"},
        {"0x401000", "the place is"},
        {"f+", "an offset is"},
        {"f+1x", "an offset is"},
        {"f+4%return", "not both"},
        {"f%ret", "only %return"},
        {"f REG", "needs a register"},
        {"f rdi", "got 'rdi'"},
        {"syscall:raed", "nearest: read"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct probe_spec spec;
        struct failure failure = {0};
        cr_assert_not(spec_parse(cases[i][0], &spec, &failure), "%s", cases[i][0]);
        assert_contains(failure.message, cases[i][1]);
    }
}

Test(probe_spec, nearest_names)
{
    struct nearest nearest = {.wanted = "flush"};
    struct buffer text = {0};
    nearest_offer(&nearest, "unrelated", true);
    nearest_offer(&nearest, "fflush", false);
    nearest_offer(&nearest, "fflush", false);
    cr_assert_not(nearest.likely_slip);
    nearest_offer(&nearest, "flsuh", true);
    nearest_offer(&nearest, "flush.isra.0", true);
    nearest_finish(&nearest, &text);
    cr_assert_str_eq(buffer_string(&text), "flush.isra.0, flsuh, fflush");
    cr_assert(nearest.likely_slip);
    buffer_free(&text);
}
