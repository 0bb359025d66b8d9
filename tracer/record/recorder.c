/*
 * The file is written in place, a whole frame at a time, so that it outlives a killed tracer. Only
 * a recording that is complete gets the end marker.
 */
#include "tracer/record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <zstd.h>

#include "stctrace/clock.h"
#include "stctrace/output_file.h"
#include "tracer/record/encoder.h"

/* A trace that fills frames is in a hurry. A short one that has ended holds nobody up. */
enum { BUSY_LEVEL = 2, IDLE_LEVEL = 7, FINAL_LEVEL = 15, FEW_EVENTS = 8000 };

/* A smaller column does not repay entropy tables of its own. */
enum { SMALLEST_BLOCK = 256 };

#define FLUSH_INTERVAL (900 * MILLISECOND)

struct recorder {
    struct sink sink;
    char *path;
    int fd;
    bool created, started;
    struct failure failure;

    struct encoder encoder;
    ZSTD_CCtx *compressor;
    struct buffer frame;
    uint64_t event_count;
    int64_t next_flush;
};

static void append(struct recorder *recorder, const void *bytes, size_t size)
{
    if (!failed(&recorder->failure) && !write_all(recorder->fd, bytes, size))
        failure_set(&recorder->failure,
                    "cannot write %s: %m; it replays up to its last whole frame", recorder->path);
}

/* An earlier file of this name is lost only now that there is something to replace it. */
static void start_file(struct recorder *recorder)
{
    struct recording_header header = {.version = RECORDING_VERSION};
    memcpy(header.magic, RECORDING_MAGIC, MAGIC_SIZE);
    header.checksum = header_checksum(&header);
    recorder->started = true;
    if (ftruncate(recorder->fd, 0) != 0 && errno != EINVAL) /* A pipe or a device has no size. */
        failure_set(&recorder->failure, "cannot write %s: %m", recorder->path);
    append(recorder, &header, sizeof header);
}

static void compress_part(struct recorder *recorder, const void *bytes, size_t size,
                          ZSTD_EndDirective end)
{
    ZSTD_inBuffer input = {bytes, size, 0};
    size_t left;
    do {
        size_t room = ZSTD_compressBound(size) + ZSTD_CStreamOutSize();
        ZSTD_outBuffer output = {buffer_room(&recorder->frame, room), room, 0};
        left = ZSTD_compressStream2(recorder->compressor, &output, &input, end);
        if (ZSTD_isError(left))
            out_of_memory();
        recorder->frame.size += output.pos;
    } while (input.pos < size || (left && end != ZSTD_e_continue));
}

static void write_frame(struct recorder *recorder, int level)
{
    struct encoder *encoder = &recorder->encoder;
    if (encoder->event_count == 0)
        return;
    encoder_seal(encoder);
    uint32_t sizes[COLUMN_COUNT], frame_size = 0;
    size_t total = sizeof sizes;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        total += sizes[i] = (uint32_t)encoder->columns[i].size;
    ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setPledgedSrcSize(recorder->compressor, total);
    recorder->frame.size = 0;
    buffer_add(&recorder->frame, &frame_size, sizeof frame_size);
    compress_part(recorder, sizes, sizeof sizes, ZSTD_e_continue);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        ZSTD_EndDirective end = sizes[i] < SMALLEST_BLOCK ? ZSTD_e_continue : ZSTD_e_flush;
        compress_part(recorder, encoder->columns[i].bytes, sizes[i],
                      i + 1 == COLUMN_COUNT ? ZSTD_e_end : end);
    }
    frame_size = (uint32_t)(recorder->frame.size - sizeof frame_size);
    memcpy(recorder->frame.bytes, &frame_size, sizeof frame_size);
    append(recorder, recorder->frame.bytes, recorder->frame.size);
    recorder->event_count += encoder->event_count;
    recorder->next_flush = clock_nanoseconds(CLOCK_MONOTONIC) + FLUSH_INTERVAL;
    encoder_reset(encoder);
}

static void tell_needs(struct sink *sink, struct needs *needs)
{
    (void)sink;
    needs->analysed_calls = needs->samples = needs->kernel_events = true;
}

static void record_event(struct sink *sink, const struct event *event, const struct effect *effect)
{
    (void)effect;
    struct recorder *recorder = (struct recorder *)sink;
    if (!recorder->started)
        start_file(recorder);
    if (failed(&recorder->failure))
        return;
    encoder_add(&recorder->encoder, event);
    if (encoder_is_full(&recorder->encoder))
        write_frame(recorder, BUSY_LEVEL);
}

static void flush(struct sink *sink)
{
    struct recorder *recorder = (struct recorder *)sink;
    if (clock_nanoseconds(CLOCK_MONOTONIC) >= recorder->next_flush)
        write_frame(recorder, IDLE_LEVEL);
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct recorder *recorder = (struct recorder *)sink;
    if (recorder->started) {
        write_frame(recorder,
                    recorder->encoder.event_count < FEW_EVENTS ? FINAL_LEVEL : IDLE_LEVEL);
        uint32_t marker[] = {0, (uint32_t)recorder->event_count,
                             (uint32_t)(recorder->event_count >> 32)};
        append(recorder, marker, sizeof marker);
    } else if (recorder->created) {
        unlink(recorder->path);
    }
    if (close(recorder->fd) != 0)
        failure_set(&recorder->failure, "cannot write %s: %m", recorder->path);
    bool whole = failure_forward(failure, &recorder->failure);
    encoder_free(&recorder->encoder);
    ZSTD_freeCCtx(recorder->compressor);
    buffer_free(&recorder->frame);
    free(recorder->path);
    free(recorder);
    return whole;
}

static char *expand_pattern(const char *pattern, struct failure *failure)
{
    struct buffer path = {0};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    for (const char *c = pattern; *c; c++) {
        if (*c != '%' || *++c == '%') {
            buffer_add_byte(&path, *c);
        } else if (*c == 'p') {
            buffer_format(&path, "%d", getpid());
        } else if (*c == 'h') {
            buffer_add_string(&path, host);
        } else {
            failure_set(failure, "--record %s: a %% is followed by p (pid), h (host) or %%",
                        pattern);
            buffer_free(&path);
            return NULL;
        }
    }
    return buffer_string(&path);
}

struct sink *recorder_open(const char *pattern, struct failure *failure)
{
    char *path = expand_pattern(pattern, failure);
    if (!path)
        return NULL;
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, fd = open(path, flags | O_EXCL, 0666);
    bool created = fd >= 0;
    if (!created && (errno != EEXIST || (fd = open(path, flags, 0666)) < 0)) {
        failure_set(failure, "cannot create the recording %s: %m", path);
        free(path);
        return NULL;
    }
    struct recorder *recorder = allocate(1, sizeof *recorder);
    recorder->sink = (struct sink){tell_needs, record_event, flush, finish, .uses_effects = false};
    recorder->path = path;
    recorder->fd = fd;
    recorder->created = created;
    recorder->compressor = must_exist(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_checksumFlag, 1);
    return &recorder->sink;
}
