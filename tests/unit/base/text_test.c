#include "stctrace/text.h"

#include "analysis/report/rows.h"
#include "stctrace/units.h"
#include "tests/support/shell.h"

static void assert_escaped(const char *text, enum text_mode mode, const char *expected)
{
    struct buffer out = {0};
    text_escape(&out, text, mode);
    cr_assert_str_eq(buffer_string(&out), expected);
    buffer_free(&out);
}

Test(report_text, only_printable_utf8_gets_through)
{
    assert_escaped("données-파일", TEXT_ONE_LINE, "données-파일");
    assert_escaped("a\tb\n\033[2J", TEXT_ONE_LINE, "a\\tb\\n\\x1b[2J");
    assert_escaped("a\tb\n\033", TEXT_KEEP_LINES, "a\tb\n\\x1b");
    assert_escaped("\xff\xc3", TEXT_ONE_LINE, "\\xff\\xc3");
    assert_escaped("\xc0\xaf\xed\xa0\x80", TEXT_ONE_LINE, "\\xc0\\xaf\\xed\\xa0\\x80");
    assert_escaped("\xc2\x9b", TEXT_ONE_LINE, "\\xc2\\x9b");
}

Test(report_text, long_text_loses_its_middle)
{
    struct buffer out = {0};
    assert_number(text_fit(&out, "/usr/share/very/long/path/name.txt", 20), 20);
    cr_assert_str_eq(buffer_string(&out), "/usr...path/name.txt");
    out.size = 0;
    cr_assert(text_fit(&out, "파일파일파일파일파일", 10) <= 10);
    cr_assert_str_eq(buffer_string(&out), "파...파일");
    buffer_free(&out);
}

Test(report_text, no_cell_starts_a_formula)
{
    static const char *const cases[][2] = {
        {"", ""},           {"plain", "plain"},        {"=1+1", "'=1+1"}, {" @x", "' @x"},
        {"a,b", "\"a,b\""}, {"-\"\n", "\"'-\"\"\n\""}, {"\xff", "\\xff"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char cell[32] = "";
        FILE *stream = fmemopen(cell, sizeof cell, "w");
        csv_write_text(stream, cases[i][0]);
        fclose(stream);
        cr_assert_str_eq(cell, cases[i][1]);
    }
}

Test(report_text, units_read_well)
{
    cr_assert_str_eq(human_bytes(1023).text, "1023 B");
    cr_assert_str_eq(human_bytes(4096).text, "4 KiB");
    cr_assert_str_eq(human_bytes((1 << 20) - 1).text, "1 MiB");
    cr_assert_str_eq(human_bytes(UINT64_MAX).text, "16 EiB");
    cr_assert_str_eq(human_count(1234567).text, "1,234,567");
    cr_assert_str_eq(human_time(12345678).text, "12.3 ms");
    cr_assert_str_eq(human_time(125000000000).text, "2 min 5 s");
    cr_assert_str_eq(human_share(0.99999).text, "99.9%");
}

Test(report_text, sizes_are_parsed_or_refused)
{
    static const char *const good[] = {"4096", "4096B", "4K", "4kb", "4KB", "4KiB", "0.00390625M"};
    static const char *const bad[] = {"", "K", "-4", "4X", "4iB", "1.5", "4 K", "16E", "4KiBB"};
    uint64_t bytes;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        cr_assert(parse_size(good[i], &bytes, NULL) && bytes == 4096, "%s", good[i]);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_not(parse_size(bad[i], &bytes, NULL), "%s", bad[i]);
}
