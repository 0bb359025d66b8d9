/* Mappings and memory policy. */
#include "tracer/abi/formats/formats.h"

enum {
    MREMAP_MAYMOVE = 1,
    MREMAP_FIXED = 2,
    MEMBARRIER_CMD_QUERY = 0,
    MEMBARRIER_CMD_FLAG_CPU = 1
};

const struct format protection_format = {
    FLAGS("PROT_???", N(PROT_NONE, 0), N(PROT_READ, 1), N(PROT_WRITE, 2), N(PROT_EXEC, 4),
          N(PROT_SEM, 8), N(PROT_GROWSDOWN, 0x1000000), N(PROT_GROWSUP, 0x2000000))};

static const struct format map_type_format = {CHOICE("MAP_???", N(MAP_FILE, 0), N(MAP_SHARED, 1),
                                                     N(MAP_PRIVATE, 2), N(MAP_SHARED_VALIDATE, 3),
                                                     RECENT(MAP_DROPPABLE, 8))};
static const struct format map_bits_format = {
    FLAGS_AFTER(AS(map_type), 0xf, N(MAP_FIXED, 0x10), N(MAP_ANONYMOUS, 0x20), N(MAP_32BIT, 0x40),
                N(MAP_NORESERVE, 0x4000), N(MAP_POPULATE, 0x8000), N(MAP_NONBLOCK, 0x10000),
                N(MAP_GROWSDOWN, 0x100), N(MAP_DENYWRITE, 0x800), N(MAP_EXECUTABLE, 0x1000),
                N(MAP_LOCKED, 0x2000), N(MAP_STACK, 0x20000), N(MAP_HUGETLB, 0x40000),
                N(MAP_SYNC, 0x80000), N(MAP_FIXED_NOREPLACE, 0x100000))};
static const struct format memfd_bits_format = {
    FLAGS("MFD_???", N(MFD_CLOEXEC, 1), N(MFD_ALLOW_SEALING, 2), N(MFD_HUGETLB, 4),
          RECENT(MFD_NOEXEC_SEAL, 8), RECENT(MFD_EXEC, 0x10))};

/* The top six bits of the flags are the logarithm of a huge page's size. */
static void show_with_page_size(struct decoder *decoder, const struct format *bits, uint64_t flags,
                                const char *prefix)
{
    uint64_t size = flags >> 26 & 63, rest = (uint32_t)flags & ~(size << 26);
    bool first = size && !rest && bits == AS(memfd_bits);
    if (!first)
        show_number(decoder, bits, rest);
    if (size)
        print_format(decoder->out, VALUE_SYMBOLS, "%s%ju<<%s_HUGE_SHIFT", first ? "" : "|",
                     (uintmax_t)size, prefix);
}

static void spell_map_flags(struct decoder *decoder, struct datum datum)
{
    show_with_page_size(decoder, AS(map_bits), number_in(datum), "MAP");
}

static void spell_memfd_flags(struct decoder *decoder, struct datum datum)
{
    show_with_page_size(decoder, AS(memfd_bits), number_in(datum), "MFD");
}

const struct format map_flags_format = {SPELLED_BY(spell_map_flags, RADIX_HEX),
                                        .target = AS(map_bits)};
static void show_memfd_flags(struct decoder *decoder, struct datum datum)
{
    static const struct format spelled = {SPELLED_BY(spell_memfd_flags, RADIX_HEX)};
    show_datum(decoder, number_in(datum) >> 26 ? &spelled : AS(memfd_bits), datum);
}

const struct format memfd_flags_format = {CUSTOM(show_memfd_flags, 0), .target = AS(memfd_bits)};

static bool remaps_to_address(const struct decoder *decoder)
{
    return (argument(decoder, 3) & MREMAP_MAYMOVE) && (argument(decoder, 3) & MREMAP_FIXED);
}

const struct format remap_flags_format = {
    FLAGS("MREMAP_???", N(MREMAP_MAYMOVE, 1), N(MREMAP_FIXED, 2), N(MREMAP_DONTUNMAP, 4))};
const struct format remap_target_format = {OPTIONAL(AS(address), remaps_to_address)};
const struct format msync_flags_format = {
    FLAGS("MS_???", N(MS_SYNC, 4), N(MS_ASYNC, 1), N(MS_INVALIDATE, 2))};
const struct format mlock_flags_format = {FLAGS("MLOCK_???", N(MLOCK_ONFAULT, 1))};
const struct format mlockall_flags_format = {
    FLAGS("MCL_???", N(MCL_CURRENT, 1), N(MCL_FUTURE, 2), N(MCL_ONFAULT, 4))};
const struct format pkey_rights_format = {FLAGS(
    "PKEY_???", N(PKEY_DISABLE_ACCESS, 1), N(PKEY_DISABLE_WRITE, 2), N(PKEY_DISABLE_EXECUTE, 4))};
const struct format memory_advice_format = {
    CHOICE("MADV_???", N(MADV_NORMAL, 0), N(MADV_RANDOM, 1), N(MADV_SEQUENTIAL, 2),
           N(MADV_WILLNEED, 3), N(MADV_DONTNEED, 4), N(MADV_FREE, 8), N(MADV_REMOVE, 9),
           N(MADV_DONTFORK, 10), N(MADV_DOFORK, 11), N(MADV_MERGEABLE, 12), N(MADV_UNMERGEABLE, 13),
           N(MADV_HUGEPAGE, 14), N(MADV_NOHUGEPAGE, 15), N(MADV_DONTDUMP, 16), N(MADV_DODUMP, 17),
           N(MADV_WIPEONFORK, 18), N(MADV_KEEPONFORK, 19), N(MADV_COLD, 20), N(MADV_PAGEOUT, 21),
           N(MADV_POPULATE_READ, 22), N(MADV_POPULATE_WRITE, 23), N(MADV_DONTNEED_LOCKED, 24),
           N(MADV_COLLAPSE, 25), N(MADV_HWPOISON, 100), N(MADV_SOFT_OFFLINE, 101),
           RECENT(MADV_GUARD_INSTALL, 102), RECENT(MADV_GUARD_REMOVE, 103))};

static void show_resident(struct decoder *decoder, struct datum datum)
{
    print_unsigned(decoder->out, number_in(datum) & 1);
}

static void show_residency(struct decoder *decoder, struct datum datum)
{
    static const struct format page = {CUSTOM(show_resident, 0), SIZE(1, 1)};
    show_vector(decoder, &page, number_in(datum),
                argument(decoder, 1) / 4096 + (argument(decoder, 1) % 4096 != 0));
}

const struct format residency_format = {OUTPUT(show_residency)};

static const struct format policy_mode_format = {CHOICE(
    "MPOL_???", N(MPOL_DEFAULT, 0), N(MPOL_PREFERRED, 1), N(MPOL_BIND, 2), N(MPOL_INTERLEAVE, 3),
    N(MPOL_LOCAL, 4), N(MPOL_PREFERRED_MANY, 5), RECENT(MPOL_WEIGHTED_INTERLEAVE, 6))};
#define POLICY_FLAG_NAMES                                                                          \
    N(MPOL_F_STATIC_NODES, 0x8000), N(MPOL_F_RELATIVE_NODES, 0x4000),                              \
        N(MPOL_F_NUMA_BALANCING, 0x2000)

static const struct format policy_flags_format = {FLAGS(NULL, POLICY_FLAG_NAMES)};
static const struct format flagged_policy_format = {
    FLAGS_AFTER(AS(policy_mode), 0x1fff, POLICY_FLAG_NAMES)};

static void show_memory_policy(struct decoder *decoder, struct datum datum)
{
    enum { POLICY_FLAGS = 0xe000 };
    uint64_t value = number_in(datum), flags = value & POLICY_FLAGS;
    const struct name *mode = find_name(AS(policy_mode), value & ~flags);
    bool opened;
    if (!mode && !flags) {
        show_datum(decoder, AS(policy_mode), datum);
    } else if (begin_names(decoder, RADIX_HEX, datum, &opened)) {
        print_constant(decoder->out, mode ? mode->text : "");
        print_symbols(decoder->out, mode && flags ? "|" : "");
        if (flags)
            show_number(decoder, AS(policy_flags), mode ? flags : value);
        end_names(decoder, opened);
    }
}

const struct format memory_policy_format = {CUSTOM(show_memory_policy, 0),
                                            .target = AS(flagged_policy)};
const struct format boxed_policy_format = {BOXED(AS(memory_policy), 4, 4)};
const struct format mbind_flags_format = {
    FLAGS("MPOL_???", N(MPOL_MF_STRICT, 1), N(MPOL_MF_MOVE, 2), N(MPOL_MF_MOVE_ALL, 4))};
const struct format move_flags_format = {
    FLAGS("MPOL_???", N(MPOL_MF_MOVE, 2), N(MPOL_MF_MOVE_ALL, 4))};
const struct format policy_query_flags_format = {
    FLAGS("MPOL_???", N(MPOL_F_NODE, 1), N(MPOL_F_ADDR, 2), N(MPOL_F_MEMS_ALLOWED, 4))};

static void show_node_word(struct decoder *decoder, struct datum datum)
{
    print_format(decoder->out, VALUE_SYMBOLS, "%#0*jx", (int)(2 * datum.size),
                 (uintmax_t)number_in(datum));
}

/* One argument is one more than the number of nodes. */
static void show_nodes(struct decoder *decoder, struct datum datum)
{
    static const struct format word = {CUSTOM(show_node_word, 0), SIZE(8, 4)};
    uint64_t bits = 8 * word_size(decoder);
    uint64_t limit =
        argument(decoder, decoder->event->call == CALL_migrate_pages ? 1 : decoder->slot + 1);
    uint64_t count = (limit + bits - 2) / bits;
    if (limit && !count)
        print_address(decoder->out, number_in(datum));
    else
        show_vector(decoder, &word, number_in(datum), count);
}

const struct format nodes_in_format = {CUSTOM(show_nodes, ON_ENTRY)};
const struct format nodes_out_format = {OUTPUT(show_nodes)};

#define BARRIERS                                                                                   \
    N(MEMBARRIER_CMD_QUERY, 0), N(MEMBARRIER_CMD_GLOBAL, 1),                                       \
        N(MEMBARRIER_CMD_GLOBAL_EXPEDITED, 2), N(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 4),     \
        N(MEMBARRIER_CMD_PRIVATE_EXPEDITED, 8),                                                    \
        N(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0x10),                                        \
        N(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0x20),                                       \
        N(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0x40),                              \
        N(MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ, 0x80),                                            \
        N(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ, 0x100)

static bool queries_barriers(const struct decoder *decoder)
{
    return argument(decoder, 0) == MEMBARRIER_CMD_QUERY && argument(decoder, SLOT_RESULT);
}

static const struct format barriers_format = {ANNOTATED(AS(hex), ANONYMOUS(FLAGS(NULL, BARRIERS)))};
const struct format membarrier_command_format = {CHOICE("MEMBARRIER_CMD_???", BARRIERS)};
const struct format membarrier_flags_format = {
    FLAGS("MEMBARRIER_CMD_FLAG_???", N(MEMBARRIER_CMD_FLAG_CPU, 1))};
const struct format membarrier_cpu_format = {IF_FLAG(AS(signed), 1, MEMBARRIER_CMD_FLAG_CPU)};
const struct format membarrier_result_format = {OPTIONAL(AS(barriers), queries_barriers)};
