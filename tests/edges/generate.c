/*
 * generate 64|32 SEED COUNT [PATTERN]: writes a script with COUNT calls of each kind that
 * strace 6.1 knows, or of those that match. Their arguments follow the table's formats: mostly
 * plausible, so that decoding goes deep, and often an edge value.
 */
#include <regex.h>
#include <stdio.h>

#include "tests/edges/script.h"
#include "tracer/abi/formats/formats.h"
#include "tracer/arch/numbers.h"

enum { LAST_CALL = 450, UNMAPPED = ARENA_END + 0x100, MAX_DEPTH = 4 };

static uint64_t state;
static uint8_t arena[ARENA_SIZE];
static size_t used; /* From the end, so that the first object ends where memory does. */
static struct decoder decoder;
static struct event call;

static uint64_t noise(void)
{
    uint64_t x = state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static uint64_t below(uint64_t limit)
{
    return noise() % limit;
}

static bool one_in(unsigned chances)
{
    return below(chances) == 0;
}

static uint64_t edge_number(void)
{
    static const uint64_t edges[] = {
        0,          1,         UINT64_MAX,         UINT32_MAX, INT32_MAX,
        0x80000000, INT64_MAX, 0x8000000000000000, 4096,       (uint64_t)-100,
        0xffff};
    return one_in(4) ? noise() : edges[below(COUNT_OF(edges))];
}

static uint64_t any_number(void)
{
    return one_in(4) ? edge_number() : one_in(2) ? below(5) : below(130);
}

/* strace dies of a denser set of signals under -X verbose. */
static uint64_t sparse_set(void)
{
    uint64_t set = 0;
    for (uint64_t count = below(6); count > 0; count--)
        set |= UINT64_C(1) << below(64);
    return set;
}

static size_t count_names(const struct format *format)
{
    size_t count = 0;
    while (format->names && format->names[count].text)
        count++;
    return count;
}

static uint64_t reserve(size_t size)
{
    size = used ? (size + 7) / 8 * 8 : size;
    if (used + size > ARENA_SIZE)
        return UNMAPPED;
    used += size;
    return ARENA_END - used;
}

static void store(uint64_t address, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size && i < 8 && address + i < ARENA_END; i++)
        arena[address + i - ARENA] = (uint8_t)(value >> 8 * i);
}

/* Sometimes the pointer is bad, or the object ends at the unmapped page or crosses into it. */
static uint64_t place(size_t size)
{
    if (one_in(10))
        return one_in(2) ? 0 : UNMAPPED;
    if (!used && one_in(2))
        reserve(64);
    return reserve(!used && size > 1 && one_in(2) ? (one_in(2) ? size - 1 : 1 + below(size - 1))
                                                  : size);
}

static bool is_mapped(uint64_t address)
{
    return address >= ARENA && address < ARENA_END;
}

static void fill_text(uint64_t address, size_t size, bool ended)
{
    for (size_t i = 0; is_mapped(address) && i < size; i++)
        store(address + i, 1,
              ended && i + 1 == size ? 0
              : one_in(12)           ? 1 + below(255)
                                     : 'a' + below(26));
}

static uint64_t new_text(void)
{
    size_t size = 1 + (one_in(3) ? 30 + below(5) : one_in(8) ? below(300) : below(12));
    uint64_t address = place(size);
    fill_text(address, size, true);
    return address;
}

static uint64_t new_unknown(int depth);

/* For memory whose layout the formats do not tell: small numbers, pointers and noise. */
static void fill_unknown(uint64_t address, size_t size, int depth)
{
    size_t word = word_size(&decoder);
    unsigned zeros = (unsigned)below(4);
    for (size_t at = 0; is_mapped(address) && at < size; at += word) {
        uint64_t value = below(4) < zeros ? 0 : one_in(5) ? new_unknown(depth + 1) : any_number();
        if (word == 8 && value < 130 && one_in(3))
            value |= below(20) << 32;
        store(address + at, smaller(word, size - at), value);
    }
}

static uint64_t new_unknown(int depth)
{
    if (depth > 2 || one_in(3))
        return new_text();
    size_t size = depth ? 64 : 160;
    uint64_t address = place(size);
    fill_unknown(address, size, depth);
    return address;
}

static uint64_t make_value(const struct format *format, int depth);

static void fill(const struct format *format, uint64_t address, size_t size, int depth)
{
    if (!is_mapped(address) || !format)
        return;
    const struct format *item = format->target;
    if (format->members) {
        if (one_in(6))
            fill_unknown(address, size, 2);
        for (const struct member *member = format->members; member->format; member++) {
            struct member_place at = member->place[decoder.narrow];
            const struct format *own = member->format;
            if (own->kind == FORMAT_VARIANT && is_mapped(address + size - 1))
                own = resolve_variant(&decoder, own, arena + (address - ARENA));
            if (at.offset + at.size <= size && !member->bit &&
                (member->rule != UNLESS_ZERO || one_in(3)))
                fill(own, address + at.offset, at.size, depth);
        }
    } else if (format->kind == FORMAT_TEXT) {
        fill_text(address, one_in(6) ? size : 1 + below(size), !one_in(6));
    } else if (format->kind == FORMAT_ARRAY || format->kind == FORMAT_BOXED) {
        size_t each = size_of(&decoder, item) ? size_of(&decoder, item) : size;
        for (size_t at = 0; at + each <= size; at += each)
            fill(item, address + at, each, depth);
    } else if (size <= 8) {
        store(address, size, make_value(format, depth));
    } else if (item && item->members) {
        fill(item, address, size, depth);
    } else {
        fill_unknown(address, size, depth + 1);
    }
}

/* The length of what was made last, for the argument or member that follows its pointer. */
static uint64_t last_length;

static uint64_t new_objects(const struct format *item, size_t count, int depth)
{
    size_t each = size_of(&decoder, item) ? size_of(&decoder, item) : 64;
    size_t extra = count == 1 && one_in(6) ? 8 : 0;
    uint64_t address = depth > MAX_DEPTH ? 0 : place(each * count + extra);
    for (size_t i = 0; i < count; i++)
        fill(item, address + i * each, each, depth + 1);
    if (extra && is_mapped(address) && one_in(2))
        fill_unknown(address + each, extra, 2);
    last_length = count == 1 ? each + extra : count;
    return address;
}

/* A family, and whatever that family's operands say follows it. */
static uint64_t new_socket_address(int depth)
{
    static const uint8_t usual[] = {1, 2, 10, 16, 17};
    uint64_t family = one_in(16) ? below(48) : usual[below(COUNT_OF(usual))];
    const struct name *name = find_name(AS(family), family);
    const struct format *body = name && name->operands ? name->operands[2] : NULL;
    size_t size = body && !one_in(5) ? size_of(&decoder, body) + 4 * one_in(2) : 2 + below(112);
    uint64_t address = place(size);
    if (is_mapped(address) && body)
        fill(body, address, size, depth + 1);
    else
        fill_text(address, size, one_in(2));
    if (is_mapped(address))
        store(address, family == 1 && one_in(3) ? 3 : 2, family);
    last_length = size;
    return address;
}

/* strace would show a recent name as a number. Edge values reach those too, but by chance. */
static const struct name *any_name(const struct format *format)
{
    static const struct name none = {0};
    for (int tries = 0; tries < 8; tries++) {
        const struct name *name = &format->names[below(count_names(format))];
        if (!name->recent)
            return name;
    }
    return &none;
}

/* No length is near 2^64: strace would list such a message for ever. */
static uint64_t new_control_messages(int depth)
{
    size_t word = word_size(&decoder), head = word + 8, each = head + 64, count = 1 + below(2),
           size = 0;
    uint64_t address = place(count * each);
    for (size_t i = 0; i < count && is_mapped(address + size); i++) {
        uint64_t level = one_in(2)   ? 1
                         : one_in(2) ? 0
                         : one_in(2) ? 41
                                     : make_value(AS(socket_level), depth);
        const struct name *known = find_name(AS(socket_level), level);
        const struct format *types = known && known->operands ? known->operands[2] : NULL;
        const struct name *type = types && types->names && !one_in(6) ? any_name(types) : NULL;
        const struct format *data = type && type->operands ? type->operands[1] : NULL;
        size_t length = data && !one_in(5) ? smaller(size_of(&decoder, data), 64) : below(40);
        fill(data ? data : AS(text), address + size + head, length + !length, depth + 1);
        store(address + size, word, one_in(12) ? (one_in(2) ? below(head) : 4096) : head + length);
        store(address + size + word, 4, level);
        store(address + size + word + 4, 4, type ? type->value : below(70));
        size += (head + length + word - 1) / word * word;
    }
    last_length = size;
    return address;
}

static uint64_t near_length(void)
{
    return one_in(8) ? last_length - 1 : one_in(8) ? any_number() : last_length;
}

static uint64_t new_messages(size_t count, int depth)
{
    size_t word = word_size(&decoder);
    uint64_t address = place(count * 8 * word - (count == 1) * word);
    for (uint64_t at = address; is_mapped(at) && at < address + count * 8 * word; at += 8 * word) {
        store(at, word, one_in(2) ? 0 : new_socket_address(depth));
        store(at + word, 4, near_length());
        size_t buffers = below(4);
        store(at + 2 * word, word, new_objects(AS(iovec), buffers, depth));
        store(at + 3 * word, word, one_in(12) ? any_number() : buffers);
        store(at + 4 * word, word, new_control_messages(depth));
        store(at + 5 * word, word, one_in(4) ? 0 : last_length - one_in(8));
        store(at + 6 * word, 4, make_value(AS(message_flags), depth));
        if (count > 1)
            store(at + 7 * word, 4, below(40));
    }
    last_length = count;
    return address;
}

static uint64_t make_flags(const struct format *format, int depth)
{
    uint64_t value = format->target ? make_value(format->target, depth) & format->mask : 0;
    if (one_in(4))
        return one_in(3) ? edge_number() : value | UINT64_C(1) << below(one_in(4) ? 64 : 32);
    for (size_t i = count_names(format) ? below(4) : 0; i > 0; i--)
        value |= any_name(format)->value;
    return value;
}

static uint64_t make_value(const struct format *format, int depth)
{
    const struct format *target = format->target;
    if (format == AS(sockaddr_in) || format == AS(sockaddr_out))
        return new_socket_address(depth);
    if (format == AS(received_message) || target == AS(msghdr))
        return new_messages(1, depth);
    if (format == AS(messages))
        return new_messages(2 + below(2), depth);
    if (format->show && format->show == AS(sigset)->show)
        return sparse_set() ^ (one_in(4) ? UINT64_MAX : 0);
    if (format == AS(address_length)) {
        uint64_t length = near_length(), address = place(4);
        if (is_mapped(address))
            store(address, 4, length);
        return address;
    }
    switch (format->kind) {
    case FORMAT_CHOICE:
        if (one_in(5))
            return target ? make_value(target, depth) : any_number();
        return any_name(format)->value + (one_in(6) ? below(4) : 0);
    case FORMAT_FLAGS:
        return make_flags(format, depth);
    case FORMAT_ADDRESS:
        return one_in(3) ? edge_number() : new_text();
    case FORMAT_POINTER:
    case FORMAT_EXTENSIBLE:
        return new_objects(target, 1, depth);
    case FORMAT_VECTOR:
        return new_objects(target, one_in(10) ? 34 : 2 + below(3), depth);
    default:
        break;
    }
    if (format == AS(path) || format == AS(string))
        return new_text();
    target = resolve_format(&decoder, target);
    if (target == AS(text))
        return new_text();
    if (format->timing)
        return target ? new_objects(target, target == AS(iovec) ? 2 : 1, depth)
                      : (last_length = any_number(), new_unknown(depth));
    return target ? make_value(target, depth) : any_number();
}

/* Commands are chosen first, since what they take depends on them. */
static void make_arguments(const struct syscall *row)
{
    bool after_pointer = false;
    for (int slot = 0; slot < MAX_ARGUMENTS; slot++)
        call.args[slot] = edge_number();
    for (int pass = 0; pass < 2; pass++) {
        for (int slot = 0; slot < row->argument_count; slot++) {
            const struct format *declared = argument_format(call.call, slot);
            const struct format *format = resolve_format(&decoder, declared);
            enum argument_kind kind = row->arguments[slot].kind;
            bool is_command = declared == format &&
                              (format->kind == FORMAT_CHOICE || format == AS(quota_command));
            if (!format || is_command != (pass == 0))
                continue;
            bool is_number = format->kind == FORMAT_SIGNED || format->kind == FORMAT_UNSIGNED;
            size_t used_before = used;
            uint64_t value = is_number && after_pointer                     ? near_length()
                             : format == AS(address) && kind == ARG_POINTER ? new_unknown(0)
                             : kind == ARG_DIRFD && one_in(3)               ? (uint64_t)-100
                                                                            : make_value(format, 0);
            bool has_spare_half =
                kind == ARG_INT || kind == ARG_UINT || kind == ARG_FD || kind == ARG_DIRFD;
            call.args[slot] =
                has_spare_half && one_in(4) ? (uint32_t)value | 0xbadc0ded00000000 : value;
            after_pointer = used != used_before && kind != ARG_PATH;
        }
    }
}

static void write_call(uint32_t number)
{
    const struct syscall *row = syscall_row(call.call);
    memset(arena, 0, sizeof arena);
    used = 0;
    make_arguments(row);
    struct scripted_call scripted = {number, (uint32_t)used, {0}};
    for (int slot = 0, next = 0; next < MAX_ARGUMENTS; slot++) {
        enum argument_kind kind = row->arguments[slot].kind;
        scripted.registers[next++] = call.args[slot];
        if (next < MAX_ARGUMENTS &&
            (kind == ARG_SPLIT_INT64 || (kind == ARG_INT64 && decoder.narrow)))
            scripted.registers[next++] = call.args[slot] >> 32;
    }
    fwrite(&scripted, sizeof scripted, 1, stdout);
    fwrite(arena + ARENA_SIZE - used, 1, used, stdout);
}

/* A call with many commands gets more turns. */
static size_t weight_of(enum call_id id)
{
    size_t most = 0;
    for (int slot = 0; slot < syscall_row(id)->argument_count; slot++) {
        const struct format *format = argument_format(id, slot);
        if (format->kind == FORMAT_CUSTOM && format->target)
            format = format->target;
        if (format->kind == FORMAT_OPERAND)
            most = MAX(most, format->selector->names ? count_names(format->selector) : 64);
    }
    return 1 + smaller(most / 8, 8);
}

/* The program needs the first. The kernel shows the others to no filter, or they have no arguments
 * to vary. */
static bool is_left_out(enum call_id id)
{
    return id == CALL_exit_group || id == CALL_UNKNOWN || id == CALL_uretprobe ||
           id == CALL_uprobe || id == CALL_rt_sigreturn || id == CALL_restart_syscall ||
           id == CALL_sigreturn;
}

int main(int argc, char **argv)
{
    regex_t pattern;
    if (argc < 4 || regcomp(&pattern, argc > 4 ? argv[4] : "", REG_EXTENDED | REG_NOSUB) != 0) {
        fputs("usage: generate 64|32 SEED COUNT [PATTERN]\n", stderr);
        return 2;
    }
    call.abi = strcmp(argv[1], "32") == 0 ? ABI_I386 : ABI_X86_64;
    decoder = decoder_begin(NULL, &call, NULL);
    for (uint32_t number = 0; number <= LAST_CALL; number++) {
        call.call = syscall_by_number(call.abi, number);
        state = strtoull(argv[2], NULL, 10) << 32 | number;
        state = noise();
        if (is_left_out(call.call) ||
            regexec(&pattern, syscall_row(call.call)->name, 0, NULL, 0) != 0)
            continue;
        for (size_t i = weight_of(call.call) * strtoul(argv[3], NULL, 10); i > 0; i--)
            write_call(number);
    }
    regfree(&pattern);
    return fflush(stdout) != 0;
}
