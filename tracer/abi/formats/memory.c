/* Mappings and memory policy. */
#include <linux/membarrier.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>

#include "tracer/abi/formats/formats.h"

const struct format protection_format = {FLAGS("PROT_???", N(PROT_NONE), N(PROT_READ),
                                               N(PROT_WRITE), N(PROT_EXEC), NEW(PROT_SEM, 8),
                                               N(PROT_GROWSDOWN), N(PROT_GROWSUP))};

static const struct format map_type_format = {CHOICE("MAP_???", N(MAP_FILE), N(MAP_SHARED),
                                                     N(MAP_PRIVATE), N(MAP_SHARED_VALIDATE),
                                                     NEW(MAP_DROPPABLE, 8))};
static const struct format map_bits_format = {FLAGS_AFTER(
    AS(map_type), MAP_TYPE, N(MAP_FIXED), N(MAP_ANONYMOUS), NEW(MAP_32BIT, 0x40), N(MAP_NORESERVE),
    N(MAP_POPULATE), N(MAP_NONBLOCK), N(MAP_GROWSDOWN), N(MAP_DENYWRITE), N(MAP_EXECUTABLE),
    N(MAP_LOCKED), N(MAP_STACK), N(MAP_HUGETLB), N(MAP_SYNC), N(MAP_FIXED_NOREPLACE))};
static const struct format memfd_bits_format = {
    FLAGS("MFD_???", N(MFD_CLOEXEC), N(MFD_ALLOW_SEALING), N(MFD_HUGETLB), NEW(MFD_NOEXEC_SEAL, 8),
          NEW(MFD_EXEC, 0x10))};

/* The top six bits of the flags are the logarithm of a huge page's size. */
static void show_with_page_size(struct decoder *decoder, const struct format *bits, uint64_t flags,
                                const char *prefix)
{
    uint64_t size = flags >> MAP_HUGE_SHIFT & MAP_HUGE_MASK,
             rest = (uint32_t)flags & ~(size << MAP_HUGE_SHIFT);
    bool first = size && !rest && bits == AS(memfd_bits);
    if (!first)
        show_number(decoder, bits, rest);
    if (size)
        print_format(decoder->out, VALUE_SYMBOLS, "%s%ju<<%s_HUGE_SHIFT", first ? "" : "|",
                     (uintmax_t)size, prefix);
}

static void show_map_flags(struct decoder *decoder, struct datum datum)
{
    show_with_page_size(decoder, AS(map_bits), number_in(datum), "MAP");
}

static void show_memfd_flags(struct decoder *decoder, struct datum datum)
{
    show_with_page_size(decoder, AS(memfd_bits), number_in(datum), "MFD");
}

const struct format map_flags_format = {CUSTOM(show_map_flags, 0), .target = AS(map_bits)};
const struct format memfd_flags_format = {CUSTOM(show_memfd_flags, 0), .target = AS(memfd_bits)};

static bool remaps_to_address(const struct decoder *decoder)
{
    return (argument(decoder, 3) & MREMAP_MAYMOVE) && (argument(decoder, 3) & MREMAP_FIXED);
}

const struct format remap_flags_format = {
    FLAGS("MREMAP_???", N(MREMAP_MAYMOVE), N(MREMAP_FIXED), N(MREMAP_DONTUNMAP))};
const struct format remap_target_format = {OPTIONAL(AS(address), remaps_to_address)};
const struct format msync_flags_format = {
    FLAGS("MS_???", N(MS_SYNC), N(MS_ASYNC), N(MS_INVALIDATE))};
const struct format mlock_flags_format = {FLAGS("MLOCK_???", N(MLOCK_ONFAULT))};
const struct format mlockall_flags_format = {
    FLAGS("MCL_???", N(MCL_CURRENT), N(MCL_FUTURE), N(MCL_ONFAULT))};
const struct format pkey_rights_format = {
    FLAGS("PKEY_???", N(PKEY_DISABLE_ACCESS), N(PKEY_DISABLE_WRITE), NEW(PKEY_DISABLE_EXECUTE, 4))};
const struct format memory_advice_format = {
    CHOICE("MADV_???", N(MADV_NORMAL), N(MADV_RANDOM), N(MADV_SEQUENTIAL), N(MADV_WILLNEED),
           N(MADV_DONTNEED), N(MADV_FREE), N(MADV_REMOVE), N(MADV_DONTFORK), N(MADV_DOFORK),
           N(MADV_MERGEABLE), N(MADV_UNMERGEABLE), N(MADV_HUGEPAGE), N(MADV_NOHUGEPAGE),
           N(MADV_DONTDUMP), N(MADV_DODUMP), N(MADV_WIPEONFORK), N(MADV_KEEPONFORK), N(MADV_COLD),
           N(MADV_PAGEOUT), NEW(MADV_POPULATE_READ, 22), NEW(MADV_POPULATE_WRITE, 23),
           NEW(MADV_DONTNEED_LOCKED, 24), NEW(MADV_COLLAPSE, 25), N(MADV_HWPOISON),
           NEW(MADV_SOFT_OFFLINE, 101), NEW(MADV_GUARD_INSTALL, 102), NEW(MADV_GUARD_REMOVE, 103))};

static void show_resident(struct decoder *decoder, struct datum datum)
{
    print_unsigned(decoder->out, number_in(datum) & 1);
}

static void show_residency(struct decoder *decoder, struct datum datum)
{
    static const struct format page = {CUSTOM(show_resident, 0), SIZE(1, 1)};
    show_vector(decoder, &page, number_in(datum), (argument(decoder, 1) + 4095) / 4096);
}

const struct format residency_format = {OUTPUT(show_residency)};

static const struct format policy_mode_format = {
    CHOICE("MPOL_???", N(MPOL_DEFAULT), N(MPOL_PREFERRED), N(MPOL_BIND), N(MPOL_INTERLEAVE),
           N(MPOL_LOCAL), NEW(MPOL_PREFERRED_MANY, 5), NEW(MPOL_WEIGHTED_INTERLEAVE, 6))};
const struct format memory_policy_format = {
    FLAGS_AFTER(AS(policy_mode), 0x1fff, N(MPOL_F_STATIC_NODES), N(MPOL_F_RELATIVE_NODES),
                N(MPOL_F_NUMA_BALANCING))};
const struct format boxed_policy_format = {BOXED(AS(memory_policy), 4, 4)};
const struct format mbind_flags_format = {
    FLAGS("MPOL_???", N(MPOL_MF_STRICT), N(MPOL_MF_MOVE), N(MPOL_MF_MOVE_ALL))};
const struct format move_flags_format = {FLAGS("MPOL_???", N(MPOL_MF_MOVE), N(MPOL_MF_MOVE_ALL))};
const struct format policy_query_flags_format = {
    FLAGS("MPOL_???", N(MPOL_F_NODE), N(MPOL_F_ADDR), N(MPOL_F_MEMS_ALLOWED))};

static void show_node_word(struct decoder *decoder, struct datum datum)
{
    print_format(decoder->out, VALUE_SYMBOLS, "%#0*jx",
                 (int)(2 * datum.size + (number_in(datum) ? 2 : 0)), (uintmax_t)number_in(datum));
}

/* The next argument is one more than the number of nodes. */
static void show_nodes(struct decoder *decoder, struct datum datum)
{
    static const struct format word = {CUSTOM(show_node_word, 0), SIZE(8, 4)};
    uint64_t bits = 8 * word_size(decoder);
    show_vector(decoder, &word, number_in(datum),
                (argument(decoder, decoder->slot + 1) + bits - 2) / bits);
}

const struct format nodes_in_format = {CUSTOM(show_nodes, ON_ENTRY)};
const struct format nodes_out_format = {OUTPUT(show_nodes)};

#define BARRIERS                                                                                   \
    N(MEMBARRIER_CMD_QUERY), N(MEMBARRIER_CMD_GLOBAL), N(MEMBARRIER_CMD_GLOBAL_EXPEDITED),         \
        N(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED), N(MEMBARRIER_CMD_PRIVATE_EXPEDITED),          \
        N(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED),                                              \
        N(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE),                                             \
        N(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE),                                    \
        N(MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ),                                                  \
        N(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ)

static bool queries_barriers(const struct decoder *decoder)
{
    return argument(decoder, 0) == MEMBARRIER_CMD_QUERY && argument(decoder, SLOT_RESULT);
}

static const struct format barriers_format = {ANNOTATED(AS(hex), ANONYMOUS(FLAGS(NULL, BARRIERS)))};
const struct format membarrier_command_format = {CHOICE("MEMBARRIER_CMD_???", BARRIERS)};
const struct format membarrier_flags_format = {
    FLAGS("MEMBARRIER_CMD_FLAG_???", N(MEMBARRIER_CMD_FLAG_CPU))};
const struct format membarrier_cpu_format = {IF_FLAG(AS(signed), 1, MEMBARRIER_CMD_FLAG_CPU)};
const struct format membarrier_result_format = {OPTIONAL(AS(barriers), queries_barriers)};
