#include "tracer/text/read/stream.h"

#include "tracer/input/reader.h"

struct single_file {
    struct line_stream stream;
    struct line_reader reader;
    struct line line;
};

void stream_input_ended(struct line_stream *stream, const struct input *input)
{
    failure_forward(&stream->failure, &input->failure);
    input_warn_of_damage(input, &stream->warning);
}

static struct line *next_line(struct line_stream *stream)
{
    struct single_file *file = (struct single_file *)stream;
    if (line_reader_next(&file->reader, &file->line))
        return &file->line;
    stream_input_ended(stream, file->reader.input);
    return NULL;
}

static void close_file(struct line_stream *stream)
{
    line_reader_close(&((struct single_file *)stream)->reader);
    free(stream);
}

struct line_stream *single_file_open(struct input *input, const struct call_set *wanted)
{
    struct single_file *file = allocate(1, sizeof *file);
    file->stream =
        (struct line_stream){.next = next_line, .close = close_file, .name = input->name};
    file->reader = (struct line_reader){.input = input, .wanted = wanted};
    input_expect_text(input);
    return &file->stream;
}
