/* Clocks, timers and dates. */
#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#include "tracer/abi/formats/formats.h"

static void show_date_as(struct decoder *decoder, enum value_kind kind, int64_t seconds,
                         uint64_t fraction, int digits)
{
    struct tm local;
    time_t time = seconds;
    bool fraction_fits = fraction < (digits == 6 ? 1000000U : 1000000000U);
    if (!decoder->out || (!seconds && !fraction) || !fraction_fits || !localtime_r(&time, &local))
        return;
    char date[96];
    size_t size = strftime(date, sizeof date, "%FT%T", &local);
    if (fraction)
        size += (size_t)sprintf(date + size, ".%0*ju", digits, (uintmax_t)fraction);
    strftime(date + size, sizeof date - size, "%z", &local);
    print_format(decoder->out, kind, kind == VALUE_COMMENT ? "%s" : " (%s)", date);
}

void show_date_comment(struct decoder *decoder, int64_t seconds, uint64_t fraction, int digits)
{
    show_date_as(decoder, VALUE_COMMENT, seconds, fraction, digits);
}

static void show_date(struct decoder *decoder, struct datum datum)
{
    print_signed(decoder->out, signed_in(datum));
    show_date_comment(decoder, signed_in(datum), 0, 0);
}

static void show_time_result(struct decoder *decoder, struct datum datum)
{
    print_signed(decoder->out, signed_in(datum));
    show_date_as(decoder, VALUE_SYMBOLS, signed_in(datum), 0, 0);
}

/* Clock ticks, of which user space sees a hundred in a second. */
static void show_ticks(struct decoder *decoder, struct datum datum)
{
    uintmax_t ticks = number_in(datum);
    print_unsigned(decoder->out, ticks);
    if (ticks && spells_out(decoder))
        print_format(decoder->out, VALUE_COMMENT, "%ju.%02ju s", ticks / 100, ticks % 100);
}

const struct format date_format = {CUSTOM(show_date, 0)};
const struct format time_result_format = {CUSTOM(show_time_result, 0)};
const struct format ticks_format = {CUSTOM(show_ticks, 0)};
const struct format boxed_time_format = {BOXED(AS(date), 8, 4)};

const struct format timespec_format = {
    STRUCTURE(16, 8, MEMBER(tv_sec, WORD(0), AS(signed)), MEMBER(tv_nsec, WORD(1), AS(unsigned)))};
const struct format timespec64_format = {STRUCTURE(16, 16, MEMBER(tv_sec, AT(0, 8), AS(signed)),
                                                   MEMBER(tv_nsec, AT(8, 8), AS(unsigned)))};
const struct format timeval_format = {
    STRUCTURE(16, 8, MEMBER(tv_sec, WORD(0), AS(signed)), MEMBER(tv_usec, WORD(1), AS(unsigned)))};
const struct format timeval64_format = {
    STRUCTURE(16, 16, FIELD(tv_sec, 0, 8, signed), FIELD(tv_usec, 8, 8, unsigned))};
const struct format timezone_format = {STRUCTURE(8, 8, MEMBER(tz_minuteswest, AT(0, 4), AS(signed)),
                                                 MEMBER(tz_dsttime, AT(4, 4), AS(signed)))};
const struct format itimerval_format = {STRUCTURE(32, 16,
                                                  MEMBER(it_interval, WORDS(0, 2), AS(timeval)),
                                                  MEMBER(it_value, WORDS(2, 2), AS(timeval)))};
const struct format itimerspec_format = {STRUCTURE(32, 16,
                                                   MEMBER(it_interval, WORDS(0, 2), AS(timespec)),
                                                   MEMBER(it_value, WORDS(2, 2), AS(timespec)))};
const struct format itimerspec64_format = {STRUCTURE(32, 32,
                                                     MEMBER(it_interval, AT(0, 16), AS(timespec64)),
                                                     MEMBER(it_value, AT(16, 16), AS(timespec64)))};
const struct format utimbuf_format = {
    STRUCTURE(16, 8, MEMBER(actime, WORD(0), AS(date)), MEMBER(modtime, WORD(1), AS(date)))};
const struct format tms_format = {
    STRUCTURE(32, 16, MEMBER(tms_utime, WORD(0), AS(ticks)), MEMBER(tms_stime, WORD(1), AS(ticks)),
              MEMBER(tms_cutime, WORD(2), AS(ticks)), MEMBER(tms_cstime, WORD(3), AS(ticks)))};

static void show_dated(struct decoder *decoder, const struct format *format, struct datum datum,
                       int digits)
{
    size_t half = datum.size / 2;
    show_datum(decoder, format, datum);
    show_date_comment(decoder, signed_in(datum_at(datum.bytes, 0, half)),
                      load(datum.bytes + half, half), digits);
}

static void show_dated_timeval(struct decoder *decoder, struct datum datum)
{
    show_dated(decoder, AS(timeval), datum, 6);
}

static void show_special_time(struct decoder *decoder, const struct format *format,
                              struct datum datum, const char *name)
{
    if (decoder->style->constants == CONSTANTS_NAMED)
        print_constant(decoder->out, name);
    else
        show_datum(decoder, format, datum);
    if (decoder->style->constants == CONSTANTS_BOTH)
        print_format(decoder->out, VALUE_COMMENT, "%s", name);
}

static void show_dated_timespec(struct decoder *decoder, struct datum datum)
{
    const struct format *format = datum.size == 16 ? AS(timespec64) : AS(timespec);
    uint64_t nanoseconds = load(datum.bytes + datum.size / 2, datum.size / 2);
    if (nanoseconds == UTIME_NOW || nanoseconds == UTIME_OMIT)
        show_special_time(decoder, format, datum,
                          nanoseconds == UTIME_NOW ? "UTIME_NOW" : "UTIME_OMIT");
    else
        show_dated(decoder, format, datum, 9);
}

const struct format timeval_pair_format = {
    ARRAY_OF(ANONYMOUS(CUSTOM(show_dated_timeval, 0), SIZE(16, 8))), SIZE(32, 16)};
const struct format utimens_pair_format = {
    ARRAY_OF(ANONYMOUS(CUSTOM(show_dated_timespec, 0), SIZE(16, 8))), SIZE(32, 16)};
const struct format utimens64_pair_format = {
    ARRAY_OF(ANONYMOUS(CUSTOM(show_dated_timespec, 0), SIZE(16, 16))), SIZE(32, 32)};

/* The kernel writes the time that is left only when a relative sleep is interrupted. */
static void show_time_left(struct decoder *decoder, struct datum datum)
{
    const struct event *call = decoder->event;
    await_exit(decoder);
    bool absolute = call->call != CALL_nanosleep && (call->args[1] & TIMER_ABSTIME);
    if (!absolute && (call->result == -ERESTART_RESTARTBLOCK || call->result == -EINTR))
        show_target(decoder,
                    call->call == CALL_clock_nanosleep_time64 ? AS(timespec64) : AS(timespec),
                    number_in(datum));
    else
        print_address(decoder->out, number_in(datum));
}

const struct format time_left_format = {CUSTOM(show_time_left, ON_EXIT)};

const struct format clock_format = {
    CHOICE("CLOCK_???", N(CLOCK_REALTIME, 0), N(CLOCK_MONOTONIC, 1), N(CLOCK_PROCESS_CPUTIME_ID, 2),
           N(CLOCK_THREAD_CPUTIME_ID, 3), N(CLOCK_MONOTONIC_RAW, 4), N(CLOCK_REALTIME_COARSE, 5),
           N(CLOCK_MONOTONIC_COARSE, 6), N(CLOCK_BOOTTIME, 7), N(CLOCK_REALTIME_ALARM, 8),
           N(CLOCK_BOOTTIME_ALARM, 9), N(CLOCK_SGI_CYCLE, 10), N(CLOCK_TAI, 11))};
const struct format timer_flags_format = {FLAGS("TIMER_???", N(TIMER_ABSTIME, 1))};
const struct format interval_timer_format = {
    CHOICE("ITIMER_???", N(ITIMER_REAL, 0), N(ITIMER_VIRTUAL, 1), N(ITIMER_PROF, 2))};
const struct format timerfd_flags_format = {FLAGS("TFD_???", N(TFD_TIMER_ABSTIME, 1),
                                                  N(TFD_TIMER_CANCEL_ON_SET, 2),
                                                  N(TFD_CLOEXEC, 0x80000), N(TFD_NONBLOCK, 0x800))};

static const struct format timex_modes_format = {
    FLAGS("ADJ_???", N(ADJ_OFFSET_SS_READ, 0xa001), N(ADJ_OFFSET_SINGLESHOT, 0x8001),
          N(ADJ_OFFSET, 1), N(ADJ_FREQUENCY, 2), N(ADJ_MAXERROR, 4), N(ADJ_ESTERROR, 8),
          N(ADJ_STATUS, 0x10), N(ADJ_TIMECONST, 0x20), N(ADJ_TAI, 0x80), N(ADJ_SETOFFSET, 0x100),
          N(ADJ_MICRO, 0x1000), N(ADJ_NANO, 0x2000), N(ADJ_TICK, 0x4000))};
static const struct format timex_status_format = {FLAGS(
    "STA_???", N(STA_PLL, 1), N(STA_PPSFREQ, 2), N(STA_PPSTIME, 4), N(STA_FLL, 8), N(STA_INS, 0x10),
    N(STA_DEL, 0x20), N(STA_UNSYNC, 0x40), N(STA_FREQHOLD, 0x80), N(STA_PPSSIGNAL, 0x100),
    N(STA_PPSJITTER, 0x200), N(STA_PPSWANDER, 0x400), N(STA_PPSERROR, 0x800),
    N(STA_CLOCKERR, 0x1000), N(STA_NANO, 0x2000), N(STA_MODE, 0x4000), N(STA_CLK, 0x8000))};
static const struct format state_format = {
    ANNOTATED(AS(unsigned), ANONYMOUS(CHOICE(NULL, N(TIME_OK, 0), N(TIME_INS, 1), N(TIME_DEL, 2),
                                             N(TIME_OOP, 3), N(TIME_WAIT, 4), N(TIME_ERROR, 5))))};

/* The structure is the last argument. */
static void show_clock_state(struct decoder *decoder, struct datum datum)
{
    const struct event *call = decoder->event;
    int slot = syscall_row(call->call)->argument_count - 1;
    bool filled = !(call->flags & KNOWN_CONTENTS) ||
                  peek_all(decoder, argument(decoder, slot),
                           size_of(decoder, argument_format(call->call, slot)->target));
    show_datum(decoder, filled ? AS(state) : AS(unsigned), datum);
}

const struct format clock_state_format = {CUSTOM(show_clock_state, ON_EXIT)};
const struct format timex64_format = {STRUCTURE(
    208, 208, FIELD(modes, 0, 4, timex_modes), FIELD(offset, 8, 8, signed),
    FIELD(freq, 16, 8, signed), FIELD(maxerror, 24, 8, signed), FIELD(esterror, 32, 8, signed),
    FIELD(status, 40, 4, timex_status), FIELD(constant, 48, 8, signed),
    FIELD(precision, 56, 8, signed), FIELD(tolerance, 64, 8, signed),
    FIELD(time, 72, 16, timeval64), FIELD(tick, 88, 8, signed), FIELD(ppsfreq, 96, 8, signed),
    FIELD(jitter, 104, 8, signed), FIELD(shift, 112, 4, signed), FIELD(stabil, 120, 8, signed),
    FIELD(jitcnt, 128, 8, signed), FIELD(calcnt, 136, 8, signed), FIELD(errcnt, 144, 8, signed),
    FIELD(stbcnt, 152, 8, signed), FIELD(tai, 160, 4, signed))};
const struct format timex_format = {STRUCTURE(
    208, 128, MEMBER(modes, AT(0, 4), AS(timex_modes)), MEMBER(offset, WORD(1), AS(signed)),
    MEMBER(freq, WORD(2), AS(signed)), MEMBER(maxerror, WORD(3), AS(signed)),
    MEMBER(esterror, WORD(4), AS(signed)), MEMBER(status, AT2(40, 4, 20, 4), AS(timex_status)),
    MEMBER(constant, WORD(6), AS(signed)), MEMBER(precision, WORD(7), AS(signed)),
    MEMBER(tolerance, WORD(8), AS(signed)), MEMBER(time, WORDS(9, 2), AS(timeval)),
    MEMBER(tick, WORD(11), AS(signed)), MEMBER(ppsfreq, WORD(12), AS(signed)),
    MEMBER(jitter, WORD(13), AS(signed)), MEMBER(shift, AT2(112, 4, 56, 4), AS(signed)),
    MEMBER(stabil, WORD(15), AS(signed)), MEMBER(jitcnt, WORD(16), AS(signed)),
    MEMBER(calcnt, WORD(17), AS(signed)), MEMBER(errcnt, WORD(18), AS(signed)),
    MEMBER(stbcnt, WORD(19), AS(signed)), MEMBER(tai, AT2(160, 4, 80, 4), AS(signed)))};
