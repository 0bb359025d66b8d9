#include "analysis/report/html.h"

#include <assert.h>

#include "analysis/report/page_data.h"
#include "stctrace/output_file.h"

/* rules.mk makes it from the folder page/. */
extern const char report_template[];
__asm__(".pushsection .rodata\n"
        ".globl report_template\n"
        "report_template:\n"
        ".incbin \"report_template.html\"\n"
        ".byte 0\n"
        ".popsection");

static const char data_marker[] = "@DATA@";

bool html_report_write(const char *folder, const struct results *results,
                       const struct block_results *blocks, struct failure *failure)
{
    struct output_file file;
    if (!output_open(&file, folder, "report.html", failure))
        return false;
    struct buffer data = {0};
    page_open(&data, NULL, '{');
    page_add_tables(&data, results);
    page_add_blocks(&data, results, blocks);
    page_close(&data, '}');

    const char *marker = strstr(report_template, data_marker);
    assert(marker);
    fwrite(report_template, 1, (size_t)(marker - report_template), file.stream);
    fwrite(data.bytes, 1, data.size - strlen(","), file.stream);
    fputs(marker + strlen(data_marker), file.stream);
    buffer_free(&data);
    return output_commit(&file, failure);
}
