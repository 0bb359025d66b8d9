/* The attributes of perf_event_open. */
#include "tracer/abi/formats/formats.h"

enum {
    FIRST_SIZE = 64,
    ABRIDGED_SIZE = 48,
    FLAG_BITS = 40,
    BREAKPOINT = 5,
    USES_FREQUENCY = 1 << 10,
    USES_WATERMARK = 1 << 14,
    USES_CLOCK = 1 << 25
};

const struct format perf_flags_format = {
    FLAGS("PERF_FLAG_???", N(PERF_FLAG_FD_NO_GROUP, 1), N(PERF_FLAG_FD_OUTPUT, 2),
          N(PERF_FLAG_PID_CGROUP, 4), N(PERF_FLAG_FD_CLOEXEC, 8))};

static const struct format hardware_event_format = {
    CHOICE("PERF_COUNT_HW_???", N(PERF_COUNT_HW_CPU_CYCLES, 0), N(PERF_COUNT_HW_INSTRUCTIONS, 1),
           N(PERF_COUNT_HW_CACHE_REFERENCES, 2), N(PERF_COUNT_HW_CACHE_MISSES, 3),
           N(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 4), N(PERF_COUNT_HW_BRANCH_MISSES, 5),
           N(PERF_COUNT_HW_BUS_CYCLES, 6), N(PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, 7),
           N(PERF_COUNT_HW_STALLED_CYCLES_BACKEND, 8), N(PERF_COUNT_HW_REF_CPU_CYCLES, 9))};
static const struct format software_event_format = {
    CHOICE("PERF_COUNT_SW_???", N(PERF_COUNT_SW_CPU_CLOCK, 0), N(PERF_COUNT_SW_TASK_CLOCK, 1),
           N(PERF_COUNT_SW_PAGE_FAULTS, 2), N(PERF_COUNT_SW_CONTEXT_SWITCHES, 3),
           N(PERF_COUNT_SW_CPU_MIGRATIONS, 4), N(PERF_COUNT_SW_PAGE_FAULTS_MIN, 5),
           N(PERF_COUNT_SW_PAGE_FAULTS_MAJ, 6), N(PERF_COUNT_SW_ALIGNMENT_FAULTS, 7),
           N(PERF_COUNT_SW_EMULATION_FAULTS, 8), N(PERF_COUNT_SW_DUMMY, 9),
           N(PERF_COUNT_SW_BPF_OUTPUT, 10), N(PERF_COUNT_SW_CGROUP_SWITCHES, 11))};
static const struct format cache_format = {CHOICE(
    "PERF_COUNT_HW_CACHE_???", N(PERF_COUNT_HW_CACHE_L1D, 0), N(PERF_COUNT_HW_CACHE_L1I, 1),
    N(PERF_COUNT_HW_CACHE_LL, 2), N(PERF_COUNT_HW_CACHE_DTLB, 3), N(PERF_COUNT_HW_CACHE_ITLB, 4),
    N(PERF_COUNT_HW_CACHE_BPU, 5), N(PERF_COUNT_HW_CACHE_NODE, 6))};
static const struct format cache_operation_format = {
    CHOICE("PERF_COUNT_HW_CACHE_OP_???", N(PERF_COUNT_HW_CACHE_OP_READ, 0),
           N(PERF_COUNT_HW_CACHE_OP_WRITE, 1), N(PERF_COUNT_HW_CACHE_OP_PREFETCH, 2))};
static const struct format cache_result_format = {CHOICE("PERF_COUNT_HW_CACHE_RESULT_???",
                                                         N(PERF_COUNT_HW_CACHE_RESULT_ACCESS, 0),
                                                         N(PERF_COUNT_HW_CACHE_RESULT_MISS, 1))};

/* The upper half picks one of several kinds of processor. */
static void put_unit(struct decoder *decoder, uint64_t config)
{
    if (config >> 32)
        print_format(decoder->out, VALUE_SYMBOLS, "%#x<<32|", (unsigned)(config >> 32));
}

static void show_hardware_event(struct decoder *decoder, struct datum datum)
{
    put_unit(decoder, number_in(datum));
    show_number(decoder, AS(hardware_event), (uint32_t)number_in(datum));
}

static void show_cache_event(struct decoder *decoder, struct datum datum)
{
    put_unit(decoder, number_in(datum));
    if (datum.bytes[3])
        print_format(decoder->out, VALUE_SYMBOLS, "%#x<<24|", datum.bytes[3]);
    show_number(decoder, AS(cache_result), datum.bytes[2]);
    print_symbols(decoder->out, "<<16|");
    show_number(decoder, AS(cache_operation), datum.bytes[1]);
    print_symbols(decoder->out, "<<8|");
    show_number(decoder, AS(cache), datum.bytes[0]);
}

static const struct format type_format = {CHOICE(
    "PERF_TYPE_???", TAKES(PERF_TYPE_HARDWARE, 0, ANONYMOUS(CUSTOM(show_hardware_event, 0))),
    TAKES(PERF_TYPE_SOFTWARE, 1, AS(software_event)), TAKES(PERF_TYPE_TRACEPOINT, 2, AS(unsigned)),
    TAKES(PERF_TYPE_HW_CACHE, 3, ANONYMOUS(CUSTOM(show_cache_event, 0))), N(PERF_TYPE_RAW, 4),
    N(PERF_TYPE_BREAKPOINT, 5))};
static const struct format size_format = {
    CHOICE("PERF_ATTR_SIZE_???", N(PERF_ATTR_SIZE_VER0, 64), N(PERF_ATTR_SIZE_VER1, 72),
           N(PERF_ATTR_SIZE_VER2, 80), N(PERF_ATTR_SIZE_VER3, 96), N(PERF_ATTR_SIZE_VER4, 104),
           N(PERF_ATTR_SIZE_VER5, 112), N(PERF_ATTR_SIZE_VER6, 120), N(PERF_ATTR_SIZE_VER7, 128))};
static const struct format sampled_format = {
    FLAGS("PERF_SAMPLE_???", N(PERF_SAMPLE_IP, 1), N(PERF_SAMPLE_TID, 2), N(PERF_SAMPLE_TIME, 4),
          N(PERF_SAMPLE_ADDR, 8), N(PERF_SAMPLE_READ, 0x10), N(PERF_SAMPLE_CALLCHAIN, 0x20),
          N(PERF_SAMPLE_ID, 0x40), N(PERF_SAMPLE_CPU, 0x80), N(PERF_SAMPLE_PERIOD, 0x100),
          N(PERF_SAMPLE_STREAM_ID, 0x200), N(PERF_SAMPLE_RAW, 0x400),
          N(PERF_SAMPLE_BRANCH_STACK, 0x800), N(PERF_SAMPLE_REGS_USER, 0x1000),
          N(PERF_SAMPLE_STACK_USER, 0x2000), N(PERF_SAMPLE_WEIGHT, 0x4000),
          N(PERF_SAMPLE_DATA_SRC, 0x8000), N(PERF_SAMPLE_IDENTIFIER, 0x10000),
          N(PERF_SAMPLE_TRANSACTION, 0x20000), N(PERF_SAMPLE_REGS_INTR, 0x40000),
          N(PERF_SAMPLE_PHYS_ADDR, 0x80000), N(PERF_SAMPLE_AUX, 0x100000),
          N(PERF_SAMPLE_CGROUP, 0x200000), N(PERF_SAMPLE_DATA_PAGE_SIZE, 0x400000),
          N(PERF_SAMPLE_CODE_PAGE_SIZE, 0x800000), N(PERF_SAMPLE_WEIGHT_STRUCT, 0x1000000))};
static const struct format reading_format = {FLAGS(
    "PERF_FORMAT_???", N(PERF_FORMAT_TOTAL_TIME_ENABLED, 1), N(PERF_FORMAT_TOTAL_TIME_RUNNING, 2),
    N(PERF_FORMAT_ID, 4), N(PERF_FORMAT_GROUP, 8), N(PERF_FORMAT_LOST, 0x10))};
static const struct format branches_format = {FLAGS(
    "PERF_SAMPLE_BRANCH_???", N(PERF_SAMPLE_BRANCH_USER, 1), N(PERF_SAMPLE_BRANCH_KERNEL, 2),
    N(PERF_SAMPLE_BRANCH_HV, 4), N(PERF_SAMPLE_BRANCH_ANY, 8), N(PERF_SAMPLE_BRANCH_ANY_CALL, 0x10),
    N(PERF_SAMPLE_BRANCH_ANY_RETURN, 0x20), N(PERF_SAMPLE_BRANCH_IND_CALL, 0x40),
    N(PERF_SAMPLE_BRANCH_ABORT_TX, 0x80), N(PERF_SAMPLE_BRANCH_IN_TX, 0x100),
    N(PERF_SAMPLE_BRANCH_NO_TX, 0x200), N(PERF_SAMPLE_BRANCH_COND, 0x400),
    N(PERF_SAMPLE_BRANCH_CALL_STACK, 0x800), N(PERF_SAMPLE_BRANCH_IND_JUMP, 0x1000),
    N(PERF_SAMPLE_BRANCH_CALL, 0x2000), N(PERF_SAMPLE_BRANCH_NO_FLAGS, 0x4000),
    N(PERF_SAMPLE_BRANCH_NO_CYCLES, 0x8000), N(PERF_SAMPLE_BRANCH_TYPE_SAVE, 0x10000),
    N(PERF_SAMPLE_BRANCH_HW_INDEX, 0x20000), N(PERF_SAMPLE_BRANCH_PRIV_SAVE, 0x40000))};
static const struct format breakpoint_format = {
    CHOICE("HW_BREAKPOINT_???", N(HW_BREAKPOINT_EMPTY, 0), N(HW_BREAKPOINT_R, 1),
           N(HW_BREAKPOINT_W, 2), N(HW_BREAKPOINT_RW, 3), N(HW_BREAKPOINT_X, 4))};

static void show_precision(struct decoder *decoder, struct datum datum)
{
    static const char *const meanings[] = {"arbitrary skid", "constant skid",
                                           "requested to have 0 skid", "must have 0 skid"};
    print_unsigned(decoder->out, number_in(datum));
    print_format(decoder->out, VALUE_COMMENT, "%s", meanings[number_in(datum) & 3]);
}

static void show_reserved_bits(struct decoder *decoder, struct datum datum)
{
    print_hex(decoder->out, number_in(datum));
    print_format(decoder->out, VALUE_COMMENT, "Bits 63..38");
}

static bool uses_period(const struct decoder *decoder, const uint8_t *attributes)
{
    (void)decoder;
    return !(load(attributes + FLAG_BITS, 4) & USES_FREQUENCY);
}

static bool counts_events(const struct decoder *decoder, const uint8_t *attributes)
{
    (void)decoder;
    return !(load(attributes + FLAG_BITS, 4) & USES_WATERMARK);
}

static bool is_breakpoint(const struct decoder *decoder, const uint8_t *attributes)
{
    (void)decoder;
    return load(attributes, 4) == BREAKPOINT;
}

static bool is_counter(const struct decoder *decoder, const uint8_t *attributes)
{
    return !is_breakpoint(decoder, attributes);
}

#define FLAG(name, number)                                                                         \
    FIELD(name, FLAG_BITS, 8, unsigned, .rule = UNLESS_ZERO_OR_IN_FULL, .bit = (number), .bits = 1)
#define WITH_FLAG(bits) .needs = (bits), .needs_at = FLAG_BITS
#define IF_SAMPLED(bits) .needs = (bits), .needs_at = 24

static const struct format attributes_format = {STRUCTURE(
    128, 128, FIELD(type, 0, 4, type), FIELD(size, 4, 4, size),
    MEMBER(config, AT(8, 8), ANONYMOUS(VARIANT(1, AS(type), AT(0, 4), AS(hex)))),
    FIELD(sample_period, 16, 8, unsigned, .present = uses_period),
    FIELD(sample_freq, 16, 8, unsigned, WITH_FLAG(USES_FREQUENCY)),
    FIELD(sample_type, 24, 8, sampled), FIELD(read_format, 32, 8, reading), FLAG(disabled, 0),
    FLAG(inherit, 1), FLAG(pinned, 2), FLAG(exclusive, 3), FLAG(exclude_user, 4),
    FLAG(exclude_kernel, 5), FLAG(exclude_hv, 6), FLAG(exclude_idle, 7), FLAG(mmap, 8),
    FLAG(comm, 9), FLAG(freq, 10), FLAG(inherit_stat, 11), FLAG(enable_on_exec, 12), FLAG(task, 13),
    FLAG(watermark, 14),
    BITS(precise_ip, AT(FLAG_BITS, 8), 15, 2, ANONYMOUS(CUSTOM(show_precision, 0))),
    FLAG(mmap_data, 17), FLAG(sample_id_all, 18), FLAG(exclude_host, 19), FLAG(exclude_guest, 20),
    FLAG(exclude_callchain_kernel, 21), FLAG(exclude_callchain_user, 22), FLAG(mmap2, 23),
    FLAG(comm_exec, 24), FLAG(use_clockid, 25), FLAG(context_switch, 26), FLAG(write_backward, 27),
    FLAG(namespaces, 28), FLAG(ksymbol, 29), FLAG(bpf_event, 30), FLAG(aux_output, 31),
    FLAG(cgroup, 32), FLAG(text_poke, 33), FLAG(build_id, 34), FLAG(inherit_thread, 35),
    FLAG(remove_on_exec, 36), FLAG(sigtrap, 37),
    MEMBER(__reserved_1, AT(FLAG_BITS, 8), ANONYMOUS(CUSTOM(show_reserved_bits, 0)), UNLESS_ZERO,
           .bit = 38, .bits = 26),
    FIELD(wakeup_events, 48, 4, unsigned, IN_FULL, .present = counts_events),
    FIELD(wakeup_watermark, 48, 4, unsigned, IN_FULL, WITH_FLAG(USES_WATERMARK)),
    FIELD(bp_type, 52, 4, breakpoint, IN_FULL, .present = is_breakpoint),
    FIELD(bp_addr, 56, 8, hex, IN_FULL, .present = is_breakpoint),
    FIELD(config1, 56, 8, hex, IN_FULL, .present = is_counter),
    FIELD(bp_len, 64, 8, unsigned, IN_FULL, .since = 64, .present = is_breakpoint),
    FIELD(config2, 64, 8, hex, IN_FULL, .since = 64, .present = is_counter),
    FIELD(branch_sample_type, 72, 8, branches, IN_FULL, .since = 72, IF_SAMPLED(1 << 11)),
    FIELD(sample_regs_user, 80, 8, hex, IN_FULL, .since = 80),
    FIELD(sample_stack_user, 88, 4, hex, IN_FULL, .since = 88, IF_SAMPLED(1 << 13)),
    FIELD(clockid, 92, 4, clock, IN_FULL, .since = 92, WITH_FLAG(USES_CLOCK)),
    FIELD(sample_regs_intr, 96, 8, hex, IN_FULL, .since = 96),
    FIELD(aux_watermark, 104, 4, unsigned, IN_FULL, .since = 104),
    FIELD(sample_max_stack, 108, 2, unsigned, IN_FULL, .since = 108),
    FIELD(aux_sample_size, 112, 4, unsigned, IN_FULL, .since = 112),
    FIELD(sig_data, 120, 8, hex, IN_FULL, .since = 120))};

/* The structure holds its own size, and 0 stands for the first that there was. */
static void show_attributes(struct decoder *decoder, struct datum datum)
{
    uint64_t address = number_in(datum), known = size_of(decoder, AS(attributes));
    const uint8_t *head = peek_all(decoder, address ? address + 4 : 0, 4);
    uint64_t size = !head ? 0 : load(head, 4) ? load(head, 4) : FIRST_SIZE;
    const uint8_t *attributes =
        size < FIRST_SIZE ? NULL
                          : peek_extended(decoder, AS(attributes), address,
                                          decoder->style->unabridged ? size : ABRIDGED_SIZE);
    if (!attributes) {
        print_address(decoder->out, address);
        return;
    }
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, AS(attributes), datum_at(attributes, 0, known));
    if (size > known && decoder->style->unabridged)
        print_more(decoder->out);
    print_end(decoder->out);
}

const struct format perf_attributes_format = {CUSTOM(show_attributes, ON_ENTRY),
                                              .target = AS(attributes)};
