/* A bare block trace: a decimal number to a line. Blank lines and # comments are passed over. */
#include "tracer/replay/replay.h"
#include "tracer/text/read/span.h"

/* A title or a column's name may stand above the numbers; a whole page of text may not. */
enum { MAX_HEADING_LINES = 10, LINES_IN_A_STEP = 64 };

struct block_list {
    struct source source;
    struct input *input;
    uint64_t first_block, unparsed_lines;
    uint64_t heading_lines;
    bool started;
};

enum block_line { BLOCK_NUMBER, BLOCK_COMMENT, BLOCK_UNREADABLE, BLOCK_END };

static enum block_line read_block(struct input *input, uint64_t *number, struct span *line)
{
    size_t size;
    const char *text = input_line(input, &size);
    if (!text)
        return BLOCK_END;
    struct span rest = *line = span_trimmed((struct span){text, text + size});
    if (take_decimal(&rest, number) && span_is_empty(rest))
        return BLOCK_NUMBER;
    return span_is_empty(*line) || *line->at == '#' ? BLOCK_COMMENT : BLOCK_UNREADABLE;
}

static void start(struct block_list *list, struct consumer *consumer)
{
    const char *name = list->input->name;
    struct event first = {EVENT_START, .start.source = SOURCE_BLOCKS};
    send_with_string(consumer, &first, SLOT_COMMAND, name);
    if (list->heading_lines)
        send_note(consumer, "%s: the text before line %llu was taken for a heading", name,
                  (unsigned long long)list->input->line_number);
    consumer->event(consumer,
                    &(struct event){.kind = EVENT_BLOCK, .block.number = list->first_block});
    list->started = true;
}

static bool step(struct source *source, struct consumer *consumer, struct failure *failure)
{
    struct block_list *list = (struct block_list *)source;
    struct input *input = list->input;
    if (!list->started)
        start(list, consumer);
    struct event event = {.kind = EVENT_BLOCK};
    for (int i = 0; i < LINES_IN_A_STEP; i++) {
        struct span line;
        enum block_line kind = read_block(input, &event.block.number, &line);
        if (kind == BLOCK_NUMBER) {
            consumer->event(consumer, &event);
        } else if (kind == BLOCK_UNREADABLE) {
            note_unreadable_line(consumer, &list->unparsed_lines, input->name, input->line_number,
                                 line.at, span_size(line));
        } else if (kind == BLOCK_END) {
            struct failure warning = {0};
            input_warn_of_damage(input, &warning);
            send_errors(&input->failure, &warning, consumer, failure);
            send_end(consumer, list->unparsed_lines);
            return false;
        }
    }
    return true;
}

static void close_list(struct source *source)
{
    input_close(((struct block_list *)source)->input);
    free(source);
}

struct source *block_list_open(struct input *input, struct failure *failure)
{
    struct block_list *list = allocate(1, sizeof *list);
    *list = (struct block_list){.source = {step, close_list}, .input = input};
    input_expect_text(input);
    enum block_line kind;
    do {
        struct span line;
        kind = read_block(input, &list->first_block, &line);
        if (kind == BLOCK_NUMBER)
            return &list->source;
        list->heading_lines += kind == BLOCK_UNREADABLE;
    } while (kind != BLOCK_END && list->heading_lines <= MAX_HEADING_LINES);
    failure_forward(failure, &input->failure);
    if (!list->heading_lines)
        failure_set(failure,
                    input->line_number ? "%s has no block numbers, only comments and blank lines"
                                       : "%s is empty",
                    input->name);
    failure_set(failure, "%s is no block list: --format blocks reads one decimal number a line",
                input->name);
    close_list(&list->source);
    return NULL;
}
