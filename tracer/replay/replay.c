#include "tracer/replay/replay.h"

#include "tracer/replay/source.h"

bool replay_run(const struct replay_options *options, struct sink *sink, struct failure *failure)
{
    if (!options->format || strcmp(options->format, "blocks") != 0)
        return FAIL(failure, "--format takes only 'blocks'");
    struct input *input = input_open(options->paths[0], NULL, failure);
    struct source *source = input ? block_list_open(input, failure) : NULL;
    if (!source)
        return false;
    while (source->step(source, sink, failure))
        continue;
    source->close(source);
    return !failed(failure);
}
