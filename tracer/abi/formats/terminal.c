/* The settings of terminals. */
#include <asm/termios.h>

#include "tracer/abi/formats/formats.h"

/* An empty set of modes is shown as nothing at all. */
#define MODES(...) FLAGS(NULL, {0, "", NULL}, __VA_ARGS__)

static const struct format input_modes_format = {
    MODES(N(IGNBRK), N(BRKINT), N(IGNPAR), N(PARMRK), N(INPCK), N(ISTRIP), N(INLCR), N(IGNCR),
          N(ICRNL), N(IUCLC), N(IXON), N(IXANY), N(IXOFF), N(IMAXBEL), N(IUTF8))};
static const struct format output_bits_format = {
    MODES(N(OPOST), N(OLCUC), N(ONLCR), N(OCRNL), N(ONOCR), N(ONLRET), N(OFILL), N(OFDEL))};
static const struct format control_bits_format = {
    MODES(N(CSTOPB), N(CREAD), N(PARENB), N(PARODD), N(HUPCL), N(CLOCAL), N(CMSPAR), N(CRTSCTS))};
static const struct format local_modes_format = {MODES(
    N(ISIG), N(ICANON), N(XCASE), N(ECHO), N(ECHOE), N(ECHOK), N(ECHONL), N(NOFLSH), N(IEXTEN),
    N(ECHOCTL), N(ECHOPRT), N(ECHOKE), N(FLUSHO), N(PENDIN), N(TOSTOP), N(EXTPROC))};
static const struct format speed_format = {CHOICE(
    "B???", N(B0), N(B50), N(B75), N(B110), N(B134), N(B150), N(B200), N(B300), N(B600), N(B1200),
    N(B1800), N(B2400), N(B4800), N(B9600), N(B19200), N(B38400), N(BOTHER), N(B57600), N(B115200),
    N(B230400), N(B460800), N(B500000), N(B576000), N(B921600), N(B1000000), N(B1152000),
    N(B1500000), N(B2000000), N(B2500000), N(B3000000), N(B3500000), N(B4000000))};
static const struct format character_format = {CHOICE(
    NULL, N(VINTR), N(VQUIT), N(VERASE), N(VKILL), N(VEOF), N(VTIME), N(VMIN), N(VSWTC), N(VSTART),
    N(VSTOP), N(VSUSP), N(VEOL), N(VREPRINT), N(VDISCARD), N(VWERASE), N(VLNEXT), N(VEOL2))};
static const struct format discipline_format = {
    CHOICE("N_???", NEW(N_TTY, 0), NEW(N_SLIP, 1), NEW(N_MOUSE, 2), NEW(N_PPP, 3))};

static void show_output_flags(struct decoder *decoder, struct datum datum)
{
    static const struct {
        const char *name;
        unsigned mask;
    } delays[] = {{"NL", NLDLY}, {"CR", CRDLY}, {"TAB", TABDLY},
                  {"BS", BSDLY}, {"VT", VTDLY}, {"FF", FFDLY}};
    unsigned flags = (unsigned)number_in(datum);
    for (size_t i = 0; i < COUNT_OF(delays); i++) {
        unsigned delay = flags & delays[i].mask;
        if (delay == XTABS)
            print_symbols(decoder->out, "XTABS|");
        else
            print_format(decoder->out, VALUE_SYMBOLS, "%s%u|", delays[i].name,
                         delay >> __builtin_ctz(delays[i].mask));
        flags &= ~delay;
    }
    show_number(decoder, AS(output_bits), flags);
}

static void show_control_flags(struct decoder *decoder, struct datum datum)
{
    uint64_t flags = number_in(datum);
    show_number(decoder, AS(speed), flags & CBAUD);
    if (flags & CIBAUD) {
        print_symbols(decoder->out, "|");
        show_number(decoder, AS(speed), (flags & CIBAUD) >> IBSHIFT);
        print_symbols(decoder->out, "<<IBSHIFT");
    }
    print_format(decoder->out, VALUE_SYMBOLS, "|CS%u|", 5 + (unsigned)(flags & CSIZE) / CS6);
    show_number(decoder, AS(control_bits), flags & ~(uint64_t)(CBAUD | CIBAUD | CSIZE));
}

static void show_characters(struct decoder *decoder, struct datum datum)
{
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t i = 0; i < datum.size; i++) {
        const struct name *name = find_name(AS(character), i);
        print_item(decoder->out);
        print_symbols(decoder->out, "[");
        if (name)
            print_constant(decoder->out, name->text);
        else
            print_unsigned(decoder->out, i);
        print_symbols(decoder->out, "]=");
        print_hex(decoder->out, datum.bytes[i]);
    }
    print_end(decoder->out);
}

#define TERMIOS                                                                                    \
    MEMBER(c_iflag, AT(0, 4), AS(input_modes)),                                                    \
        MEMBER(c_oflag, AT(4, 4), ANONYMOUS(CUSTOM(show_output_flags, 0))),                        \
        MEMBER(c_cflag, AT(8, 4), ANONYMOUS(CUSTOM(show_control_flags, 0))),                       \
        MEMBER(c_lflag, AT(12, 4), AS(local_modes)),                                               \
        MEMBER(c_line, AT(16, 1), AS(discipline), IN_FULL),                                        \
        MEMBER(c_cc, AT(17, 19), ANONYMOUS(CUSTOM(show_characters, 0)), IN_FULL)

const struct format termios_format = {STRUCTURE(36, 36, TERMIOS)};
const struct format termios2_format = {
    STRUCTURE(44, 44, TERMIOS, MEMBER(c_ispeed, AT(36, 4), AS(unsigned), IN_FULL),
              MEMBER(c_ospeed, AT(40, 4), AS(unsigned), IN_FULL))};
const struct format winsize_format = {STRUCTURE(
    8, 8, MEMBER(ws_row, AT(0, 2), AS(unsigned)), MEMBER(ws_col, AT(2, 2), AS(unsigned)),
    MEMBER(ws_xpixel, AT(4, 2), AS(unsigned)), MEMBER(ws_ypixel, AT(6, 2), AS(unsigned)))};
const struct format modem_lines_format = {
    BOXED(ANONYMOUS(FLAGS("TIOCM_???", N(TIOCM_LE), N(TIOCM_DTR), N(TIOCM_RTS), N(TIOCM_ST),
                          N(TIOCM_SR), N(TIOCM_CTS), N(TIOCM_CAR), N(TIOCM_RNG), N(TIOCM_DSR))),
          4, 4)};
