/* The commands of bpf. Its attributes are a union, of which a caller may give any number of bytes.
 */
#include "tracer/abi/formats/formats.h"

static const struct format map_type_format = {CHOICE(
    "BPF_MAP_TYPE_???", N(BPF_MAP_TYPE_UNSPEC, 0), N(BPF_MAP_TYPE_HASH, 1),
    N(BPF_MAP_TYPE_ARRAY, 2), N(BPF_MAP_TYPE_PROG_ARRAY, 3), N(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4),
    N(BPF_MAP_TYPE_PERCPU_HASH, 5), N(BPF_MAP_TYPE_PERCPU_ARRAY, 6), N(BPF_MAP_TYPE_STACK_TRACE, 7),
    N(BPF_MAP_TYPE_CGROUP_ARRAY, 8), N(BPF_MAP_TYPE_LRU_HASH, 9),
    N(BPF_MAP_TYPE_LRU_PERCPU_HASH, 10), N(BPF_MAP_TYPE_LPM_TRIE, 11),
    N(BPF_MAP_TYPE_ARRAY_OF_MAPS, 12), N(BPF_MAP_TYPE_HASH_OF_MAPS, 13), N(BPF_MAP_TYPE_DEVMAP, 14),
    N(BPF_MAP_TYPE_SOCKMAP, 15), N(BPF_MAP_TYPE_CPUMAP, 16), N(BPF_MAP_TYPE_XSKMAP, 17),
    N(BPF_MAP_TYPE_SOCKHASH, 18), N(BPF_MAP_TYPE_CGROUP_STORAGE, 19),
    N(BPF_MAP_TYPE_REUSEPORT_SOCKARRAY, 20), N(BPF_MAP_TYPE_PERCPU_CGROUP_STORAGE, 21),
    N(BPF_MAP_TYPE_QUEUE, 22), N(BPF_MAP_TYPE_STACK, 23), N(BPF_MAP_TYPE_SK_STORAGE, 24),
    N(BPF_MAP_TYPE_DEVMAP_HASH, 25), N(BPF_MAP_TYPE_STRUCT_OPS, 26), N(BPF_MAP_TYPE_RINGBUF, 27),
    N(BPF_MAP_TYPE_INODE_STORAGE, 28), N(BPF_MAP_TYPE_TASK_STORAGE, 29),
    N(BPF_MAP_TYPE_BLOOM_FILTER, 30), N(BPF_MAP_TYPE_USER_RINGBUF, 31))};
static const struct format program_type_format = {CHOICE(
    "BPF_PROG_TYPE_???", N(BPF_PROG_TYPE_UNSPEC, 0), N(BPF_PROG_TYPE_SOCKET_FILTER, 1),
    N(BPF_PROG_TYPE_KPROBE, 2), N(BPF_PROG_TYPE_SCHED_CLS, 3), N(BPF_PROG_TYPE_SCHED_ACT, 4),
    N(BPF_PROG_TYPE_TRACEPOINT, 5), N(BPF_PROG_TYPE_XDP, 6), N(BPF_PROG_TYPE_PERF_EVENT, 7),
    N(BPF_PROG_TYPE_CGROUP_SKB, 8), N(BPF_PROG_TYPE_CGROUP_SOCK, 9), N(BPF_PROG_TYPE_LWT_IN, 10),
    N(BPF_PROG_TYPE_LWT_OUT, 11), N(BPF_PROG_TYPE_LWT_XMIT, 12), N(BPF_PROG_TYPE_SOCK_OPS, 13),
    N(BPF_PROG_TYPE_SK_SKB, 14), N(BPF_PROG_TYPE_CGROUP_DEVICE, 15), N(BPF_PROG_TYPE_SK_MSG, 16),
    N(BPF_PROG_TYPE_RAW_TRACEPOINT, 17), N(BPF_PROG_TYPE_CGROUP_SOCK_ADDR, 18),
    N(BPF_PROG_TYPE_LWT_SEG6LOCAL, 19), N(BPF_PROG_TYPE_LIRC_MODE2, 20),
    N(BPF_PROG_TYPE_SK_REUSEPORT, 21), N(BPF_PROG_TYPE_FLOW_DISSECTOR, 22),
    N(BPF_PROG_TYPE_CGROUP_SYSCTL, 23), N(BPF_PROG_TYPE_RAW_TRACEPOINT_WRITABLE, 24),
    N(BPF_PROG_TYPE_CGROUP_SOCKOPT, 25), N(BPF_PROG_TYPE_TRACING, 26),
    N(BPF_PROG_TYPE_STRUCT_OPS, 27), N(BPF_PROG_TYPE_EXT, 28), N(BPF_PROG_TYPE_LSM, 29),
    N(BPF_PROG_TYPE_SK_LOOKUP, 30), N(BPF_PROG_TYPE_SYSCALL, 31))};
static const struct format attach_type_format = {CHOICE(
    "BPF_???", N(BPF_CGROUP_INET_INGRESS, 0), N(BPF_CGROUP_INET_EGRESS, 1),
    N(BPF_CGROUP_INET_SOCK_CREATE, 2), N(BPF_CGROUP_SOCK_OPS, 3), N(BPF_SK_SKB_STREAM_PARSER, 4),
    N(BPF_SK_SKB_STREAM_VERDICT, 5), N(BPF_CGROUP_DEVICE, 6), N(BPF_SK_MSG_VERDICT, 7),
    N(BPF_CGROUP_INET4_BIND, 8), N(BPF_CGROUP_INET6_BIND, 9), N(BPF_CGROUP_INET4_CONNECT, 10),
    N(BPF_CGROUP_INET6_CONNECT, 11), N(BPF_CGROUP_INET4_POST_BIND, 12),
    N(BPF_CGROUP_INET6_POST_BIND, 13), N(BPF_CGROUP_UDP4_SENDMSG, 14),
    N(BPF_CGROUP_UDP6_SENDMSG, 15), N(BPF_LIRC_MODE2, 16), N(BPF_FLOW_DISSECTOR, 17),
    N(BPF_CGROUP_SYSCTL, 18), N(BPF_CGROUP_UDP4_RECVMSG, 19), N(BPF_CGROUP_UDP6_RECVMSG, 20),
    N(BPF_CGROUP_GETSOCKOPT, 21), N(BPF_CGROUP_SETSOCKOPT, 22), N(BPF_TRACE_RAW_TP, 23),
    N(BPF_TRACE_FENTRY, 24), N(BPF_TRACE_FEXIT, 25), N(BPF_MODIFY_RETURN, 26), N(BPF_LSM_MAC, 27),
    N(BPF_TRACE_ITER, 28), N(BPF_CGROUP_INET4_GETPEERNAME, 29), N(BPF_CGROUP_INET6_GETPEERNAME, 30),
    N(BPF_CGROUP_INET4_GETSOCKNAME, 31), N(BPF_CGROUP_INET6_GETSOCKNAME, 32), N(BPF_XDP_DEVMAP, 33),
    N(BPF_CGROUP_INET_SOCK_RELEASE, 34), N(BPF_XDP_CPUMAP, 35), N(BPF_SK_LOOKUP, 36),
    N(BPF_XDP, 37), N(BPF_SK_SKB_VERDICT, 38), N(BPF_SK_REUSEPORT_SELECT, 39),
    N(BPF_SK_REUSEPORT_SELECT_OR_MIGRATE, 40), N(BPF_PERF_EVENT, 41), N(BPF_TRACE_KPROBE_MULTI, 42),
    N(BPF_LSM_CGROUP, 43))};
static const struct format map_flags_of_bpf_format = {
    FLAGS("BPF_F_???", N(BPF_F_NO_PREALLOC, 1), N(BPF_F_NO_COMMON_LRU, 2), N(BPF_F_NUMA_NODE, 4),
          N(BPF_F_RDONLY, 8), N(BPF_F_WRONLY, 0x10), N(BPF_F_STACK_BUILD_ID, 0x20),
          N(BPF_F_ZERO_SEED, 0x40), N(BPF_F_RDONLY_PROG, 0x80), N(BPF_F_WRONLY_PROG, 0x100),
          N(BPF_F_CLONE, 0x200), N(BPF_F_MMAPABLE, 0x400), N(BPF_F_PRESERVE_ELEMS, 0x800),
          N(BPF_F_INNER_MAP, 0x1000))};
static const struct format access_format = {
    FLAGS("BPF_F_???", N(BPF_F_RDONLY, 8), N(BPF_F_WRONLY, 0x10))};
static const struct format update_flags_format = {
    CHOICE("BPF_???", N(BPF_ANY, 0), N(BPF_NOEXIST, 1), N(BPF_EXIST, 2), N(BPF_F_LOCK, 4))};
static const struct format lookup_flags_format = {
    FLAGS("BPF_???", N(BPF_ANY, 0), N(BPF_F_LOCK, 4))};
static const struct format load_flags_of_bpf_format = {FLAGS(
    "BPF_F_???", N(BPF_F_STRICT_ALIGNMENT, 1), N(BPF_F_ANY_ALIGNMENT, 2), N(BPF_F_TEST_RND_HI32, 4),
    N(BPF_F_TEST_STATE_FREQ, 8), N(BPF_F_SLEEPABLE, 0x10), RECENT(BPF_F_XDP_HAS_FRAGS, 0x20))};
static const struct format attach_flags_format = {
    FLAGS("BPF_F_???", N(BPF_F_ALLOW_OVERRIDE, 1), N(BPF_F_ALLOW_MULTI, 2), N(BPF_F_REPLACE, 4))};
static const struct format query_flags_format = {
    FLAGS("BPF_F_QUERY_???", N(BPF_F_QUERY_EFFECTIVE, 1))};
static const struct format test_flags_format = {
    FLAGS("BPF_F_???", N(BPF_F_TEST_RUN_ON_CPU, 1), N(BPF_F_TEST_XDP_LIVE_FRAMES, 2))};
static const struct format statistics_format = {CHOICE("BPF_STATS_???", N(BPF_STATS_RUN_TIME, 0))};
static const struct format node_format = {
    EXPLAINED(ANONYMOUS(CHOICE_OR(AS(unsigned), N(NUMA_NO_NODE, -1)), .radix = RADIX_UNSIGNED))};

static void spell_version(struct decoder *decoder, struct datum datum)
{
    unsigned version = (unsigned)number_in(datum);
    print_format(decoder->out, VALUE_SYMBOLS, "KERNEL_VERSION(%u, %u, %u)", version >> 16,
                 version >> 8 & 0xff, version & 0xff);
}

static const struct format class_format = {CHOICE(NULL, N(BPF_LD, 0), N(BPF_LDX, 1), N(BPF_ST, 2),
                                                  N(BPF_STX, 3), N(BPF_ALU, 4), N(BPF_JMP, 5),
                                                  N(BPF_JMP32, 6), N(BPF_ALU64, 7))};
static const struct format width_format = {
    CHOICE("BPF_???", N(BPF_W, 0), N(BPF_H, 8), N(BPF_B, 0x10), N(BPF_DW, 0x18))};
static const struct format addressing_format = {
    CHOICE("BPF_???", N(BPF_IMM, 0), N(BPF_ABS, 0x20), N(BPF_IND, 0x40), N(BPF_MEM, 0x60),
           N(BPF_LEN, 0x80), N(BPF_MSH, 0xa0), N(BPF_XADD, 0xc0))};
static const struct format operand_format = {CHOICE("BPF_???", N(BPF_K, 0), N(BPF_X, 8))};
static const struct format arithmetic_format = {
    CHOICE("BPF_???", N(BPF_ADD, 0), N(BPF_SUB, 16), N(BPF_MUL, 32), N(BPF_DIV, 48), N(BPF_OR, 64),
           N(BPF_AND, 80), N(BPF_LSH, 96), N(BPF_RSH, 112), N(BPF_NEG, 128), N(BPF_MOD, 144),
           N(BPF_XOR, 160), N(BPF_MOV, 176), N(BPF_ARSH, 192), N(BPF_END, 208))};
static const struct format jump_format = {
    CHOICE("BPF_???", N(BPF_JA, 0), N(BPF_JEQ, 16), N(BPF_JGT, 32), N(BPF_JGE, 48), N(BPF_JSET, 64),
           N(BPF_JNE, 80), N(BPF_JSGT, 96), N(BPF_JSGE, 112), N(BPF_CALL, 128), N(BPF_EXIT, 144),
           N(BPF_JLT, 160), N(BPF_JLE, 176), N(BPF_JSLT, 192), N(BPF_JSLE, 208))};
static const struct format register_format = {
    CHOICE("BPF_REG_???", N(BPF_REG_0, 0), N(BPF_REG_1, 1), N(BPF_REG_2, 2), N(BPF_REG_3, 3),
           N(BPF_REG_4, 4), N(BPF_REG_5, 5), N(BPF_REG_6, 6), N(BPF_REG_7, 7), N(BPF_REG_8, 8),
           N(BPF_REG_9, 9), N(BPF_REG_10, 10))};

static void show_code(struct decoder *decoder, struct datum datum)
{
    uint64_t code = number_in(datum), class = code & 7;
    bool moves = class < 4;
    show_number(decoder, AS(class), class);
    print_symbols(decoder->out, "|");
    show_number(decoder, moves ? AS(width) : AS(operand), code & (moves ? 0x18 : 8));
    print_symbols(decoder->out, "|");
    show_number(decoder,
                moves                      ? AS(addressing)
                : class == 4 || class == 7 ? AS(arithmetic)
                                           : AS(jump),
                code & (moves ? 0xe0 : 0xf0));
}

static const struct format instruction_format = {STRUCTURE(
    8, 8, MEMBER(code, AT(0, 1), ANONYMOUS(CUSTOM(show_code, 0))),
    BITS(dst_reg, AT(1, 1), 0, 4, AS(register)), BITS(src_reg, AT(1, 1), 4, 4, AS(register)),
    FIELD(off, 2, 2, signed), FIELD(imm, 4, 4, hex))};

static void show_instructions(struct decoder *decoder, struct datum datum)
{
    if (decoder->style->unabridged)
        show_vector(decoder, AS(instruction), number_in(datum), load(datum.record + 4, 4));
    else
        print_address(decoder->out, number_in(datum));
}

static void show_log(struct decoder *decoder, struct datum datum)
{
    show_string_at(decoder, number_in(datum),
                   smaller(load(datum.record + 28, 4), decoder->style->string_limit));
}

static void show_types(struct decoder *decoder, struct datum datum)
{
    show_data(decoder, number_in(datum), load(datum.record + 16, 4), decoder->style->hex);
}

/* The kernel fills them in, and their count. */
static void show_program_ids(struct decoder *decoder, struct datum datum)
{
    const uint8_t *count =
        await_exit(decoder) ? peek_all(decoder, argument(decoder, 1) + 24, 4) : NULL;
    if (count)
        show_vector(decoder, AS(u32), number_in(datum),
                    smaller(load(count, 4), load(datum.record + 24, 4)));
    else
        print_address(decoder->out, number_in(datum));
}

static void show_program_count(struct decoder *decoder, struct datum datum)
{
    const uint8_t *count =
        await_exit(decoder) ? peek_all(decoder, argument(decoder, 1) + 24, 4) : NULL;
    show_change(decoder, (int64_t)number_in(datum),
                (int64_t)(count ? load(count, 4) : number_in(datum)));
}

static void show_probe_name(struct decoder *decoder, struct datum datum)
{
    show_string_at(decoder, number_in(datum),
                   smaller(load(datum.record + 12, 4), decoder->style->string_limit));
}

static const struct format fd_type_format = {
    CHOICE("BPF_FD_TYPE_???", N(BPF_FD_TYPE_RAW_TRACEPOINT, 0), N(BPF_FD_TYPE_TRACEPOINT, 1),
           N(BPF_FD_TYPE_KPROBE, 2), N(BPF_FD_TYPE_KRETPROBE, 3), N(BPF_FD_TYPE_UPROBE, 4),
           N(BPF_FD_TYPE_URETPROBE, 5))};
static const struct format instructions_format = {CUSTOM(show_instructions, ON_ENTRY),
                                                  .target = AS(instruction)};
static const struct format log_format = {CUSTOM(show_log, ON_ENTRY), .target = AS(text)};
static const struct format types_format = {CUSTOM(show_types, ON_ENTRY)};
static const struct format version_format = {SPELLED_BY(spell_version, RADIX_HEX)};

/* A member that was added to the kernel together with the one at `group`. */
#define LATER(name, offset, size, format, group) FIELD(name, offset, size, format, .since = (group))
#define NEXT(name, offset, size, format) LATER(name, offset, size, format, offset)

static const struct format map_creation_format = {STRUCTURE(
    72, 72, FIELD(map_type, 0, 4, map_type), FIELD(key_size, 4, 4, unsigned),
    FIELD(value_size, 8, 4, unsigned), FIELD(max_entries, 12, 4, unsigned),
    NEXT(map_flags, 16, 4, map_flags_of_bpf), NEXT(inner_map_fd, 20, 4, fd),
    FIELD(numa_node, 24, 4, node, .since = 24, .needs = 4, .needs_at = 16),
    NEXT(map_name, 28, 16, text), NEXT(map_ifindex, 44, 4, interface), NEXT(btf_fd, 48, 4, fd),
    LATER(btf_key_type_id, 52, 4, unsigned, 48), LATER(btf_value_type_id, 56, 4, unsigned, 48),
    NEXT(btf_vmlinux_value_type_id, 60, 4, unsigned), NEXT(map_extra, 64, 8, unsigned))};
static const struct format lookup_format = {
    STRUCTURE(32, 32, FIELD(map_fd, 0, 4, fd), FIELD(key, 8, 8, address),
              FIELD(value, 16, 8, address), NEXT(flags, 24, 8, lookup_flags))};
static const struct format update_format = {
    STRUCTURE(32, 32, FIELD(map_fd, 0, 4, fd), FIELD(key, 8, 8, address),
              FIELD(value, 16, 8, address), FIELD(flags, 24, 8, update_flags))};
static const struct format deletion_format = {
    STRUCTURE(16, 16, FIELD(map_fd, 0, 4, fd), FIELD(key, 8, 8, address))};
static const struct format next_key_format = {STRUCTURE(
    24, 24, FIELD(map_fd, 0, 4, fd), FIELD(key, 8, 8, address), FIELD(next_key, 16, 8, address))};
static const struct format freezing_format = {STRUCTURE(4, 4, FIELD(map_fd, 0, 4, fd))};
static const struct format program_format = {
    STRUCTURE(128, 128, FIELD(prog_type, 0, 4, program_type), FIELD(insn_cnt, 4, 4, unsigned),
              FIELD(insns, 8, 8, instructions), FIELD(license, 16, 8, string),
              NEXT(log_level, 24, 4, unsigned), LATER(log_size, 28, 4, unsigned, 24),
              LATER(log_buf, 32, 8, log, 24), NEXT(kern_version, 40, 4, version),
              NEXT(prog_flags, 44, 4, load_flags_of_bpf), NEXT(prog_name, 48, 16, text),
              NEXT(prog_ifindex, 64, 4, interface), NEXT(expected_attach_type, 68, 4, attach_type),
              NEXT(prog_btf_fd, 72, 4, fd), LATER(func_info_rec_size, 76, 4, unsigned, 72),
              LATER(func_info, 80, 8, address, 72), LATER(func_info_cnt, 88, 4, unsigned, 72),
              LATER(line_info_rec_size, 92, 4, unsigned, 72), LATER(line_info, 96, 8, address, 72),
              LATER(line_info_cnt, 104, 4, unsigned, 72), NEXT(attach_btf_id, 108, 4, unsigned),
              LATER(attach_prog_fd, 112, 4, fd, 108), LATER(fd_array, 120, 8, address, 116))};
static const struct format pinning_format = {STRUCTURE(16, 16, FIELD(pathname, 0, 8, whole_string),
                                                       FIELD(bpf_fd, 8, 4, fd),
                                                       NEXT(file_flags, 12, 4, access))};
static const struct format attaching_format = {
    STRUCTURE(20, 20, FIELD(target_fd, 0, 4, fd), FIELD(attach_bpf_fd, 4, 4, fd),
              FIELD(attach_type, 8, 4, attach_type), FIELD(attach_flags, 12, 4, attach_flags),
              NEXT(replace_bpf_fd, 16, 4, fd))};
static const struct format detaching_format = {
    STRUCTURE(12, 12, FIELD(target_fd, 0, 4, fd), FIELD(attach_type, 8, 4, attach_type))};
static const struct format next_id_format = {STRUCTURE(12, 12, FIELD(start_id, 0, 4, unsigned),
                                                       FIELD(next_id, 4, 4, unsigned),
                                                       NEXT(open_flags, 8, 4, access))};
static const struct format program_id_format = {STRUCTURE(12, 12, FIELD(prog_id, 0, 4, unsigned),
                                                          FIELD(next_id, 4, 4, unsigned),
                                                          NEXT(open_flags, 8, 4, access))};
static const struct format map_id_format = {STRUCTURE(12, 12, FIELD(map_id, 0, 4, unsigned),
                                                      FIELD(next_id, 4, 4, unsigned),
                                                      NEXT(open_flags, 8, 4, access))};
static const struct format btf_id_format = {STRUCTURE(4, 4, FIELD(btf_id, 0, 4, unsigned))};
static const struct format link_id_format = {STRUCTURE(4, 4, FIELD(link_id, 0, 4, unsigned))};
static const struct format btf_format = {
    STRUCTURE(28, 28, FIELD(btf, 0, 8, types), FIELD(btf_log_buf, 8, 8, address),
              FIELD(btf_size, 16, 4, unsigned), FIELD(btf_log_size, 20, 4, unsigned),
              FIELD(btf_log_level, 24, 4, unsigned))};

/* The members of the union that have names of their own. */
#define NAMED(name, size, ...)                                                                     \
    ANONYMOUS(STRUCTURE(size, size,                                                                \
                        MEMBER(name, AT(0, size), ANONYMOUS(STRUCTURE(size, size, __VA_ARGS__)))))

#define BATCH_ENDS                                                                                 \
    FIELD(count, 32, 4, unsigned), FIELD(map_fd, 36, 4, fd),                                       \
        FIELD(elem_flags, 40, 8, lookup_flags), FIELD(flags, 48, 8, hex)
#define LOOKUP_BATCH                                                                               \
    NAMED(batch, 56, FIELD(in_batch, 0, 8, address), FIELD(out_batch, 8, 8, address),              \
          FIELD(keys, 16, 8, address), FIELD(values, 24, 8, address), BATCH_ENDS)

const struct format bpf_command_format = {CHOICE(
    "BPF_???", GIVES(BPF_MAP_CREATE, 0, AS(fd), AS(map_creation)),
    TAKES(BPF_MAP_LOOKUP_ELEM, 1, AS(lookup)), TAKES(BPF_MAP_UPDATE_ELEM, 2, AS(update)),
    TAKES(BPF_MAP_DELETE_ELEM, 3, AS(deletion)), TAKES(BPF_MAP_GET_NEXT_KEY, 4, AS(next_key)),
    GIVES(BPF_PROG_LOAD, 5, AS(fd), AS(program)), TAKES(BPF_OBJ_PIN, 6, AS(pinning)),
    GIVES(BPF_OBJ_GET, 7, AS(fd), AS(pinning)), TAKES(BPF_PROG_ATTACH, 8, AS(attaching)),
    TAKES(BPF_PROG_DETACH, 9, AS(detaching)),
    TAKES(BPF_PROG_TEST_RUN, 10,
          NAMED(test, 76, FIELD(prog_fd, 0, 4, fd), FIELD(retval, 4, 4, unsigned),
                FIELD(data_size_in, 8, 4, unsigned), FIELD(data_size_out, 12, 4, unsigned),
                FIELD(data_in, 16, 8, address), FIELD(data_out, 24, 8, address),
                FIELD(repeat, 32, 4, unsigned), FIELD(duration, 36, 4, unsigned),
                NEXT(ctx_size_in, 40, 4, unsigned), LATER(ctx_size_out, 44, 4, unsigned, 40),
                LATER(ctx_in, 48, 8, address, 40), LATER(ctx_out, 56, 8, address, 40),
                NEXT(flags, 64, 4, test_flags), LATER(cpu, 68, 4, unsigned, 64),
                NEXT(batch_size, 72, 4, unsigned))),
    TAKES(BPF_PROG_GET_NEXT_ID, 11, AS(next_id)), TAKES(BPF_MAP_GET_NEXT_ID, 12, AS(next_id)),
    GIVES(BPF_PROG_GET_FD_BY_ID, 13, AS(fd), AS(program_id)),
    GIVES(BPF_MAP_GET_FD_BY_ID, 14, AS(fd), AS(map_id)),
    TAKES(BPF_OBJ_GET_INFO_BY_FD, 15,
          NAMED(info, 16, FIELD(bpf_fd, 0, 4, fd), FIELD(info_len, 4, 4, unsigned),
                FIELD(info, 8, 8, address))),
    TAKES(BPF_PROG_QUERY, 16,
          NAMED(query, 28, FIELD(target_fd, 0, 4, fd), FIELD(attach_type, 4, 4, attach_type),
                FIELD(query_flags, 8, 4, query_flags), FIELD(attach_flags, 12, 4, attach_flags),
                MEMBER(prog_ids, AT(16, 8), ANONYMOUS(CUSTOM(show_program_ids, ON_ENTRY))),
                MEMBER(prog_cnt, AT(24, 4), ANONYMOUS(CUSTOM(show_program_count, 0))))),
    GIVES(BPF_RAW_TRACEPOINT_OPEN, 17, AS(fd),
          NAMED(raw_tracepoint, 12, FIELD(name, 0, 8, string), FIELD(prog_fd, 8, 4, fd))),
    GIVES(BPF_BTF_LOAD, 18, AS(fd), AS(btf)), GIVES(BPF_BTF_GET_FD_BY_ID, 19, AS(fd), AS(btf_id)),
    TAKES(BPF_TASK_FD_QUERY, 20,
          NAMED(task_fd_query, 48, FIELD(pid, 0, 4, pid), FIELD(fd, 4, 4, fd),
                FIELD(flags, 8, 4, unsigned), FIELD(buf_len, 12, 4, unsigned),
                MEMBER(buf, AT(16, 8),
                       ANONYMOUS(CUSTOM(show_probe_name, ON_ENTRY), .target = AS(text))),
                FIELD(prog_id, 24, 4, unsigned), FIELD(fd_type, 28, 4, fd_type),
                FIELD(probe_offset, 32, 8, hex), FIELD(probe_addr, 40, 8, hex))),
    TAKES(BPF_MAP_LOOKUP_AND_DELETE_ELEM, 21, AS(lookup)), TAKES(BPF_MAP_FREEZE, 22, AS(freezing)),
    TAKES(BPF_BTF_GET_NEXT_ID, 23, AS(next_id)), TAKES(BPF_MAP_LOOKUP_BATCH, 24, LOOKUP_BATCH),
    TAKES(BPF_MAP_LOOKUP_AND_DELETE_BATCH, 25, LOOKUP_BATCH),
    TAKES(BPF_MAP_UPDATE_BATCH, 26,
          NAMED(batch, 56, FIELD(keys, 16, 8, address), FIELD(values, 24, 8, address), BATCH_ENDS)),
    TAKES(BPF_MAP_DELETE_BATCH, 27, NAMED(batch, 56, FIELD(keys, 16, 8, address), BATCH_ENDS)),
    GIVES(BPF_LINK_CREATE, 28, AS(fd),
          NAMED(link_create, 16, FIELD(prog_fd, 0, 4, fd), FIELD(target_fd, 4, 4, fd),
                FIELD(attach_type, 8, 4, attach_type), FIELD(flags, 12, 4, hex))),
    TAKES(BPF_LINK_UPDATE, 29,
          NAMED(link_update, 16, FIELD(link_fd, 0, 4, fd), FIELD(new_prog_fd, 4, 4, fd),
                FIELD(flags, 8, 4, attach_flags),
                FIELD(old_prog_fd, 12, 4, fd, .needs = 4, .needs_at = 8))),
    GIVES(BPF_LINK_GET_FD_BY_ID, 30, AS(fd), AS(link_id)),
    TAKES(BPF_LINK_GET_NEXT_ID, 31, AS(next_id)),
    GIVES(BPF_ENABLE_STATS, 32, AS(fd), NAMED(enable_stats, 4, FIELD(type, 0, 4, statistics))),
    GIVES(BPF_ITER_CREATE, 33, AS(fd)), N(BPF_LINK_DETACH, 34), N(BPF_PROG_BIND_MAP, 35))};
static const struct format layout_format = {OPERAND(1, AS(bpf_command), 0, NULL)};

static void show_extra_data(struct decoder *decoder, struct datum all, size_t known)
{
    if (all.size <= known || is_zero(datum_at(all.bytes, known, all.size - known)))
        return;
    if (!decoder->style->unabridged) {
        print_more(decoder->out);
        return;
    }
    print_field(decoder->out, "extra_data");
    print_string(decoder->out, all.bytes + known, all.size - known, HEX_ALWAYS, false);
    print_format(decoder->out, VALUE_COMMENT, "bytes %zu..%zu", known, all.size - 1);
}

static void show_attributes(struct decoder *decoder, struct datum datum)
{
    enum { MAX_SIZE = 4096 };
    const struct format *layout = resolve_format(decoder, AS(layout));
    uint64_t address = number_in(datum), size = argument(decoder, 2);
    const uint8_t *all =
        peek_or_show_address(decoder, address, layout && size <= MAX_SIZE ? size : 0);
    const uint8_t *known = all && layout ? peek_extended(decoder, layout, address, size) : NULL;
    if (!known)
        return;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, layout, datum_at(known, 0, size_of(decoder, layout)));
    show_extra_data(decoder, datum_at(all, 0, size), size_of(decoder, layout));
    print_end(decoder->out);
}

const struct format bpf_attributes_format = {CUSTOM(show_attributes, ON_ENTRY | ON_EXIT),
                                             .target = AS(layout)};
const struct format bpf_result_format = {OPERAND(OPERAND_RESULT, AS(bpf_command), 0, NULL)};
