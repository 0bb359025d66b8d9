/*
 * An input that starts like a recording is replayed as it is. Few changes to one get past the
 * checksums, so any other input is taken for the content of a frame and wrapped properly.
 */
#include <zstd.h>

#include "tests/fuzz/fuzz.h"
#include "tracer/record/format.h"

static void fit_column_sizes(struct buffer *content)
{
    uint32_t sizes[COLUMN_COUNT];
    memcpy(sizes, content->bytes, sizeof sizes);
    uint32_t left = (uint32_t)(content->size - sizeof sizes);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        if (sizes[i] > left || i + 1 == COLUMN_COUNT)
            sizes[i] = left;
        left -= sizes[i];
    }
    memcpy(content->bytes, sizes, sizeof sizes);
}

static void wrap(struct buffer *file, const uint8_t *data, size_t size)
{
    struct recording_header header = {.version = RECORDING_VERSION};
    memcpy(header.magic, RECORDING_MAGIC, MAGIC_SIZE);
    header.checksum = header_checksum(&header);
    buffer_add(file, &header, sizeof header);

    struct buffer content = {0}, frame = {0};
    buffer_add(&content, data, size);
    fit_column_sizes(&content);
    size_t room = ZSTD_compressBound(size);
    frame.size = ZSTD_compress(buffer_room(&frame, room), room, content.bytes, size, 1);
    buffer_add(file, &(uint32_t){(uint32_t)frame.size}, sizeof(uint32_t));
    buffer_add(file, frame.bytes, frame.size);
    buffer_free(&content);
    buffer_free(&frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer file = {0};
    if (size < COLUMN_COUNT * sizeof(uint32_t) || memcmp(data, RECORDING_MAGIC, MAGIC_SIZE) == 0)
        buffer_add(&file, data, size);
    else
        wrap(&file, data, size);
    size_t copies = 1 + size / 16 % 2; /* Two are merged. */
    for (size_t i = 1; i <= copies; i++)
        fuzz_write(i, buffer_string(&file), file.size);
    fuzz_replay(copies, size, false);
    buffer_free(&file);
    return 0;
}
