/* Credentials, capabilities, and the areas of threads. */
#include "tracer/abi/formats/formats.h"

enum { CAP_CHECKPOINT_RESTORE = 0x28, _LINUX_CAPABILITY_VERSION_1 = 0x19980330 };

const struct format uid_format = {CHOICE_OR(AS(unsigned), SPELLED("-1", -1)), SIZE(4, 4),
                                  .radix = RADIX_NEVER};
const struct format old_uid_format = {CHOICE_OR(AS(unsigned), SPELLED("-1", -1)), SIZE(4, 2),
                                      .radix = RADIX_NEVER};

/* On a 32-bit machine, the calls without 32 in their names take ids of 16 bits. */
static void show_old_uid(struct decoder *decoder, struct datum datum)
{
    datum.size = size_of(decoder, AS(old_uid));
    show_datum(decoder, AS(old_uid), datum);
}

const struct format given_old_uid_format = {CUSTOM(show_old_uid, 0), .target = AS(old_uid)};
const struct format boxed_uid_format = {BOXED(AS(uid), 4, 4)};
const struct format boxed_old_uid_format = {BOXED(AS(old_uid), 4, 2)};

static void show_groups(struct decoder *decoder, struct datum datum)
{
    enum { MAX_GROUPS = 65536 };
    enum call_id call = decoder->event->call;
    uint64_t count = argument(decoder, decoder->now == ON_EXIT ? SLOT_RESULT : 0);
    /* With no room given, the call only counts the groups. */
    if (count > MAX_GROUPS || (count && !argument(decoder, 0)))
        print_address(decoder->out, number_in(datum));
    else
        show_vector(decoder,
                    call == CALL_getgroups32 || call == CALL_setgroups32 ? AS(uid) : AS(old_uid),
                    number_in(datum), count);
}

const struct format groups_in_format = {CUSTOM(show_groups, ON_ENTRY), .target = AS(uid)};
const struct format groups_out_format = {OUTPUT(show_groups), .target = AS(uid)};

const struct format capability_format = {CHOICE(
    "CAP_???", N(CAP_CHOWN, 0), N(CAP_DAC_OVERRIDE, 1), N(CAP_DAC_READ_SEARCH, 2), N(CAP_FOWNER, 3),
    N(CAP_FSETID, 4), N(CAP_KILL, 5), N(CAP_SETGID, 6), N(CAP_SETUID, 7), N(CAP_SETPCAP, 8),
    N(CAP_LINUX_IMMUTABLE, 9), N(CAP_NET_BIND_SERVICE, 10), N(CAP_NET_BROADCAST, 11),
    N(CAP_NET_ADMIN, 12), N(CAP_NET_RAW, 13), N(CAP_IPC_LOCK, 14), N(CAP_IPC_OWNER, 15),
    N(CAP_SYS_MODULE, 16), N(CAP_SYS_RAWIO, 17), N(CAP_SYS_CHROOT, 18), N(CAP_SYS_PTRACE, 19),
    N(CAP_SYS_PACCT, 20), N(CAP_SYS_ADMIN, 21), N(CAP_SYS_BOOT, 22), N(CAP_SYS_NICE, 23),
    N(CAP_SYS_RESOURCE, 24), N(CAP_SYS_TIME, 25), N(CAP_SYS_TTY_CONFIG, 26), N(CAP_MKNOD, 27),
    N(CAP_LEASE, 28), N(CAP_AUDIT_WRITE, 29), N(CAP_AUDIT_CONTROL, 30), N(CAP_SETFCAP, 31),
    N(CAP_MAC_OVERRIDE, 32), N(CAP_MAC_ADMIN, 33), N(CAP_SYSLOG, 34), N(CAP_WAKE_ALARM, 35),
    N(CAP_BLOCK_SUSPEND, 36), N(CAP_AUDIT_READ, 37), N(CAP_PERFMON, 38), N(CAP_BPF, 39),
    N(CAP_CHECKPOINT_RESTORE, 40))};

/* The low half of a set; the high half is twelve bytes on. */
static void spell_capabilities(struct decoder *decoder, uint32_t set, unsigned first_bit)
{
    bool first = true, opened;
    uint32_t named = first_bit ? set & ((1U << (CAP_CHECKPOINT_RESTORE + 1 - 32)) - 1) : set;
    if (!named) {
        print_hex(decoder->out, set);
        if (set && spells_out(decoder))
            print_format(decoder->out, VALUE_COMMENT, "CAP_???");
        return;
    }
    if (!begin_names(decoder, RADIX_HEX, datum_at((const uint8_t *)&set, 0, sizeof set), &opened))
        return;
    for (unsigned bit = 0; bit < 32; bit++) {
        if (named >> bit & 1) {
            print_separator(decoder->out, &first, "|");
            print_format(decoder->out, VALUE_SYMBOLS, "1<<%s",
                         find_name(AS(capability), first_bit + bit)->text);
        }
    }
    if (set != named)
        print_format(decoder->out, VALUE_SYMBOLS, "|%#x", set & ~named);
    end_names(decoder, opened);
}

/* The low half of a set; the high half is twelve bytes on. */
static void show_capability_set(struct decoder *decoder, struct datum datum)
{
    uint32_t low = (uint32_t)number_in(datum), high = (uint32_t)load(datum.bytes + 12, 4);
    if (low || !high)
        spell_capabilities(decoder, low, 0);
    print_symbols(decoder->out, low && high ? "|" : "");
    if (high)
        spell_capabilities(decoder, high, 32);
}

static const struct format capability_set_format = {CUSTOM(show_capability_set, 0)};
static const struct format capability_version_format = {
    CHOICE("_LINUX_CAPABILITY_VERSION_???", N(_LINUX_CAPABILITY_VERSION_1, 0x19980330),
           N(_LINUX_CAPABILITY_VERSION_2, 0x20071026), N(_LINUX_CAPABILITY_VERSION_3, 0x20080522))};
const struct format capability_header_format = {STRUCTURE(
    8, 8, MEMBER(version, AT(0, 4), AS(capability_version)), MEMBER(pid, AT(4, 4), AS(pid)))};
static const struct format capabilities_format = {
    STRUCTURE(24, 24, MEMBER(effective, AT(0, 4), AS(capability_set)),
              MEMBER(permitted, AT(4, 4), AS(capability_set)),
              MEMBER(inheritable, AT(8, 4), AS(capability_set)))};

/* The header's version says whether there are high halves. */
static void show_capabilities(struct decoder *decoder, struct datum datum)
{
    const uint8_t *header = peek_all(decoder, argument(decoder, 0), 8);
    if (decoder->event->call == CALL_capget && !await_output(decoder, datum))
        return;
    uint8_t sets[24] = {0};
    uint64_t version = header ? load(header, 4) : 0;
    size_t size =
        !header                                                                                ? 0
        : version != _LINUX_CAPABILITY_VERSION_1 && find_name(AS(capability_version), version) ? 24
                                                                                               : 12;
    const uint8_t *given = peek_or_show_address(decoder, number_in(datum), size);
    if (given)
        show_datum(decoder, AS(capabilities), datum_at(memcpy(sets, given, size), 0, sizeof sets));
}

const struct format capability_data_format = {CUSTOM(show_capabilities, ON_ENTRY | ON_EXIT)};

static void show_descriptor_word(struct decoder *decoder, struct datum datum)
{
    print_format(decoder->out, VALUE_SYMBOLS, "%#08x", (unsigned)number_in(datum));
}

static bool is_wide(const struct decoder *decoder, const uint8_t *record)
{
    (void)record;
    return !decoder->narrow;
}

static const struct format entry_number_format = {CHOICE_OR(AS(unsigned), SPELLED("-1", -1)),
                                                  .radix = RADIX_NEVER};
static const struct format descriptor_word_format = {CUSTOM(show_descriptor_word, 0)};

const struct format user_desc_format = {STRUCTURE(
    16, 16, FIELD(entry_number, 0, 4, entry_number), FIELD(base_addr, 4, 4, descriptor_word),
    FIELD(limit, 8, 4, descriptor_word), BITS(seg_32bit, AT(12, 4), 0, 1, AS(unsigned)),
    BITS(contents, AT(12, 4), 1, 2, AS(unsigned)),
    BITS(read_exec_only, AT(12, 4), 3, 1, AS(unsigned)),
    BITS(limit_in_pages, AT(12, 4), 4, 1, AS(unsigned)),
    BITS(seg_not_present, AT(12, 4), 5, 1, AS(unsigned)),
    BITS(useable, AT(12, 4), 6, 1, AS(unsigned)),
    FIELD(lm, 12, 4, unsigned, .bit = 7, .bits = 1, .present = is_wide))};

static void show_wanted_area(struct decoder *decoder, struct datum datum)
{
    const uint8_t *number = peek_or_show_address(decoder, number_in(datum), 4);
    if (!number)
        return;
    const uint8_t *area = await_exit(decoder) ? peek_all(decoder, number_in(datum), 16) : NULL;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, AS(user_desc), area ? datum_at(area, 0, 16) : datum_at(number, 0, 4));
    if (!area)
        print_more(decoder->out);
    print_end(decoder->out);
}

static void show_segment(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, argument(decoder, 2) == 16 ? IN(user_desc) : AS(address), datum);
}

const struct format wanted_area_format = {CUSTOM(show_wanted_area, ON_ENTRY | ON_EXIT),
                                          .target = AS(user_desc)};
const struct format local_segment_format = {CUSTOM(show_segment, ON_ENTRY),
                                            .target = AS(user_desc)};

static void show_thread_area_result(struct decoder *decoder, struct datum datum)
{
    print_unsigned(decoder->out, number_in(datum));
    const uint8_t *entry = peek_all(decoder, argument(decoder, 0), 16);
    if (entry)
        print_format(decoder->out, VALUE_SYMBOLS, " (entry_number=%u)", (unsigned)load(entry, 4));
}

const struct format thread_area_result_format = {CUSTOM(show_thread_area_result, ON_EXIT)};
