/* The settings of terminals. */
#include "tracer/abi/formats/formats.h"

enum {
    NLDLY = 0x100,
    CRDLY = 0x600,
    TABDLY = 0x1800,
    BSDLY = 0x2000,
    VTDLY = 0x4000,
    FFDLY = 0x8000,
    XTABS = 0x1800,
    CBAUD = 0x100f,
    CIBAUD = 0x100f0000,
    IBSHIFT = 0x10,
    CSIZE = 0x30
};

#define MODES(...) FLAGS(NULL, __VA_ARGS__)

static const struct format input_modes_format = {
    MODES(N(IGNBRK, 1), N(BRKINT, 2), N(IGNPAR, 4), N(PARMRK, 8), N(INPCK, 0x10), N(ISTRIP, 0x20),
          N(INLCR, 0x40), N(IGNCR, 0x80), N(ICRNL, 0x100), N(IUCLC, 0x200), N(IXON, 0x400),
          N(IXANY, 0x800), N(IXOFF, 0x1000), N(IMAXBEL, 0x2000), N(IUTF8, 0x4000))};
static const struct format output_bits_format = {MODES(N(OPOST, 1), N(OLCUC, 2), N(ONLCR, 4),
                                                       N(OCRNL, 8), N(ONOCR, 0x10), N(ONLRET, 0x20),
                                                       N(OFILL, 0x40), N(OFDEL, 0x80))};
static const struct format control_bits_format = {
    MODES(N(CSTOPB, 0x40), N(CREAD, 0x80), N(PARENB, 0x100), N(PARODD, 0x200), N(HUPCL, 0x400),
          N(CLOCAL, 0x800), N(CMSPAR, 0x40000000), N(CRTSCTS, 0x80000000))};
static const struct format local_modes_format = {MODES(
    N(ISIG, 1), N(ICANON, 2), N(XCASE, 4), N(ECHO, 8), N(ECHOE, 0x10), N(ECHOK, 0x20),
    N(ECHONL, 0x40), N(NOFLSH, 0x80), N(IEXTEN, 0x8000), N(ECHOCTL, 0x200), N(ECHOPRT, 0x400),
    N(ECHOKE, 0x800), N(FLUSHO, 0x1000), N(PENDIN, 0x4000), N(TOSTOP, 0x100), N(EXTPROC, 0x10000))};
static const struct format speed_format = {
    CHOICE("B???", N(B0, 0), N(B50, 1), N(B75, 2), N(B110, 3), N(B134, 4), N(B150, 5), N(B200, 6),
           N(B300, 7), N(B600, 8), N(B1200, 9), N(B1800, 10), N(B2400, 11), N(B4800, 12),
           N(B9600, 13), N(B19200, 14), N(B38400, 15), N(BOTHER, 0x1000), N(B57600, 0x1001),
           N(B115200, 0x1002), N(B230400, 0x1003), N(B460800, 0x1004), N(B500000, 0x1005),
           N(B576000, 0x1006), N(B921600, 0x1007), N(B1000000, 0x1008), N(B1152000, 0x1009),
           N(B1500000, 0x100a), N(B2000000, 0x100b), N(B2500000, 0x100c), N(B3000000, 0x100d),
           N(B3500000, 0x100e), N(B4000000, 0x100f))};
static const struct format character_format = {
    CHOICE(NULL, N(VINTR, 0), N(VQUIT, 1), N(VERASE, 2), N(VKILL, 3), N(VEOF, 4), N(VTIME, 5),
           N(VMIN, 6), N(VSWTC, 7), N(VSTART, 8), N(VSTOP, 9), N(VSUSP, 10), N(VEOL, 11),
           N(VREPRINT, 12), N(VDISCARD, 13), N(VWERASE, 14), N(VLNEXT, 15), N(VEOL2, 16))};
static const struct format discipline_format = {CHOICE(
    "N_???", N(N_TTY, 0), N(N_SLIP, 1), N(N_MOUSE, 2), N(N_PPP, 3), N(N_STRIP, 4), N(N_AX25, 5),
    N(N_X25, 6), N(N_6PACK, 7), N(N_MASC, 8), N(N_R3964, 9), N(N_PROFIBUS_FDL, 10), N(N_IRDA, 11),
    N(N_SMSBLOCK, 12), N(N_HDLC, 13), N(N_SYNC_PPP, 14), N(N_HCI, 15), N(N_GIGASET_M101, 16),
    N(N_SLCAN, 17), N(N_PPS, 18), N(N_V253, 19), N(N_CAIF, 20), N(N_GSM0710, 21), N(N_TI_WL, 22),
    N(N_TRACESINK, 23), N(N_TRACEROUTER, 24), N(N_NCI, 25), N(N_SPEAKUP, 26), N(N_NULL, 27),
    N(N_MCTP, 28), RECENT(N_DEVELOPMENT, 29), RECENT(N_CAN327, 30))};
static const struct format byte_size_format = {
    CHOICE(NULL, N(CS5, 0), N(CS6, 0x10), N(CS7, 0x20), N(CS8, 0x30))};

/* An empty set of modes is shown as nothing at all. */
static void show_modes(struct decoder *decoder, const struct format *modes, uint64_t flags)
{
    if (flags)
        show_number(decoder, modes, flags);
    else
        print_symbols(decoder->out, "");
}

static void show_input_flags(struct decoder *decoder, struct datum datum)
{
    show_modes(decoder, AS(input_modes), number_in(datum));
}

static void show_local_flags(struct decoder *decoder, struct datum datum)
{
    show_modes(decoder, AS(local_modes), number_in(datum));
}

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
        char name[16];
        snprintf(name, sizeof name, "%s%u", delays[i].name, delay >> __builtin_ctz(delays[i].mask));
        show_constant(decoder, RADIX_HEX, delay, delay == XTABS ? "XTABS" : name);
        print_symbols(decoder->out, "|");
        flags &= ~delay;
    }
    show_modes(decoder, AS(output_bits), flags);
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
    print_symbols(decoder->out, "|");
    show_number(decoder, AS(byte_size), flags & CSIZE);
    print_symbols(decoder->out, "|");
    show_modes(decoder, AS(control_bits), flags & ~(uint64_t)(CBAUD | CIBAUD | CSIZE));
}

static void show_characters(struct decoder *decoder, struct datum datum)
{
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t i = 0; i < datum.size; i++) {
        const struct name *name = find_name(AS(character), i);
        print_item(decoder->out);
        print_symbols(decoder->out, "[");
        if (name)
            show_constant(decoder, RADIX_UNSIGNED, (int64_t)i, name->text);
        else
            print_unsigned(decoder->out, i);
        print_symbols(decoder->out, "]=");
        print_hex(decoder->out, datum.bytes[i]);
    }
    print_end(decoder->out);
}

#define SETTINGS(word, characters)                                                                 \
    MEMBER(c_iflag, AT(0, word), ANONYMOUS(CUSTOM(show_input_flags, 0))),                          \
        MEMBER(c_oflag, AT(word, word), ANONYMOUS(CUSTOM(show_output_flags, 0))),                  \
        MEMBER(c_cflag, AT(2 * (word), word), ANONYMOUS(CUSTOM(show_control_flags, 0))),           \
        MEMBER(c_lflag, AT(3 * (word), word), ANONYMOUS(CUSTOM(show_local_flags, 0))),             \
        MEMBER(c_line, AT(4 * (word), 1), AS(discipline), IN_FULL),                                \
        MEMBER(c_cc, AT(4 * (word) + 1, characters), ANONYMOUS(CUSTOM(show_characters, 0)),        \
               IN_FULL)

const struct format termio_format = {STRUCTURE(18, 18, SETTINGS(2, 8))};
const struct format termios_format = {STRUCTURE(36, 36, SETTINGS(4, 19))};
const struct format termios2_format = {
    STRUCTURE(44, 44, SETTINGS(4, 19), MEMBER(c_ispeed, AT(36, 4), AS(unsigned), IN_FULL),
              MEMBER(c_ospeed, AT(40, 4), AS(unsigned), IN_FULL))};
const struct format winsize_format = {STRUCTURE(
    8, 8, MEMBER(ws_row, AT(0, 2), AS(unsigned)), MEMBER(ws_col, AT(2, 2), AS(unsigned)),
    MEMBER(ws_xpixel, AT(4, 2), AS(unsigned)), MEMBER(ws_ypixel, AT(6, 2), AS(unsigned)))};
const struct format modem_lines_format = {
    BOXED(ANONYMOUS(FLAGS("TIOCM_???", N(TIOCM_LE, 1), N(TIOCM_DTR, 2), N(TIOCM_RTS, 4),
                          N(TIOCM_ST, 8), N(TIOCM_SR, 0x10), N(TIOCM_CTS, 0x20), N(TIOCM_CAR, 0x40),
                          N(TIOCM_RNG, 0x80), N(TIOCM_DSR, 0x100), N(TIOCM_OUT1, 0x2000),
                          N(TIOCM_OUT2, 0x4000), N(TIOCM_LOOP, 0x8000))),
          4, 4)};
