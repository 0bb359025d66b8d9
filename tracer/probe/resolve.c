/* From a probe's name to addresses in a file. */
#include <ctype.h>
#include <inttypes.h>

#include "tracer/probe/state.h"

static bool starts_file_name(const char *name, const char *start)
{
    size_t length = strlen(start);
    return strncmp(name, start, length) == 0 && strchr(".-", name[length]);
}

/* "c", "libc" and "libc.so" all stand for libc.so.6. */
bool resolve_covers_file(const struct probe_spec *spec, const struct code_file *file)
{
    if (!spec->library) /* The vDSO's functions are reached through libc's of the same names. */
        return file->path[0] == '/';
    if (strchr(spec->library, '/'))
        return strcmp(spec->library, file->path) == 0;
    const char *name = basename(file->path);
    return starts_file_name(name, spec->library) ||
           (strncmp(name, "lib", 3) == 0 && starts_file_name(name + 3, spec->library));
}

/* Cuts the text at the bracket that the one at `close` goes with. */
static void cut_brackets(const char *text, char *close, char opener)
{
    int depth = 0;
    for (char *c = close; c > text; c--) {
        depth += (*c == *close) - (*c == opener);
        if (depth == 0) {
            *c = '\0';
            return;
        }
    }
}

static void cut_parameters(char *name)
{
    char *close = strrchr(name, ')');
    if (close && !strstr(close, "::"))
        cut_brackets(name, close, '(');
    char *tag = strstr(name, "[abi:");
    if (tag && !strstr(tag, "]::"))
        *tag = '\0';
}

char *resolve_plain_name(struct probes *probes, const struct symbol *symbol)
{
    char *name = demangle_name(&probes->demangler, symbol->name);
    cut_parameters(name);
    return name;
}

/* A template's name begins with the type of its result. */
static bool ends_with_name(const char *name, const char *wanted)
{
    static const char unnamed[] = "(anonymous namespace)::";
    size_t length = strlen(name), wanted_length = strlen(wanted);
    if (length < wanted_length || strcmp(name + length - wanted_length, wanted) != 0)
        return false;
    size_t before = length - wanted_length;
    return before == 0 || (before == strlen(unnamed) && strncmp(name, unnamed, before) == 0) ||
           (name[before - 1] == ' ' && !memmem(name, before, " to ", 4) &&
            !memmem(name, before, " for ", 5) && !memmem(name, before, "operator", 8));
}

/* Demangling is slow, and a mangled name holds the last part of the plain one as it is. */
static bool may_demangle_to(const struct symbol *symbol, const char *wanted)
{
    if (strncmp(symbol->name, "_Z", 2) != 0 || memchr(symbol->name, '.', strlen(symbol->name)))
        return false;
    size_t end = strcspn(wanted, "(<"), start = end;
    while (start > 0 && (isalnum((unsigned char)wanted[start - 1]) || wanted[start - 1] == '_'))
        start--;
    return strstr(wanted, "operator") || strncmp(wanted, "std::", 5) == 0 ||
           memmem(symbol->name, strlen(symbol->name), wanted + start, end - start);
}

static bool has_name(struct probes *probes, const struct symbol *symbol, const char *wanted)
{
    if (symbol_is_named(symbol, wanted))
        return true;
    if (!may_demangle_to(symbol, wanted))
        return false;
    char *name = demangle_name(&probes->demangler, symbol->name);
    bool same = ends_with_name(name, wanted);
    cut_parameters(name);
    same |= ends_with_name(name, wanted);
    size_t length = strlen(name);
    if (length && name[length - 1] == '>')
        cut_brackets(name, name + length - 1, '<');
    same |= ends_with_name(name, wanted);
    free(name);
    return same;
}

static bool has_version(const struct symbol *symbol, const char *wanted)
{
    return wanted ? symbol->version && strcmp(symbol->version, wanted) == 0 : !symbol->superseded;
}

/* Only by decoding from the function's start can one tell where its instructions begin. */
static bool check_instruction(struct probe *probe, const struct code_file *file,
                              const struct symbol *symbol)
{
    const struct probe_spec *spec = &probe->spec;
    struct instruction instruction;
    for (uint64_t offset = 0;; offset += instruction.size) {
        uint8_t bytes[LONGEST_INSTRUCTION];
        binary_read(file->module->binary, symbol->address + offset, bytes, sizeof bytes);
        if (!instruction_decode(file->abi, bytes, symbol->address + offset, &instruction))
            return FAIL(&probe->refusal, "the instruction at %s+0x%" PRIx64 " cannot be decoded",
                        spec->symbol, offset);
        if (offset == spec->offset)
            return instruction.flow != FLOW_IMMOVABLE ||
                   FAIL(&probe->refusal, "the instruction there cannot be run from another place");
        if (offset + instruction.size > spec->offset)
            return FAIL(&probe->refusal,
                        "that is not the start of an instruction; the nearest are %s+0x%" PRIx64
                        " and %s+0x%" PRIx64,
                        spec->symbol, offset, spec->symbol, offset + instruction.size);
    }
}

static bool check_symbol(struct probe *probe, const struct code_file *file,
                         const struct symbol *symbol)
{
    const struct probe_spec *spec = &probe->spec;
    if (symbol->kind == SYMBOL_OBJECT)
        return FAIL(&probe->refusal, "that is a variable in %s, not a function", file->path);
    if (spec->offset && symbol->kind == SYMBOL_INDIRECT)
        return FAIL(&probe->refusal,
                    "%s is one of several functions, picked when the program runs, "
                    "so it takes no offset",
                    spec->symbol);
    if (spec->offset && spec->offset >= symbol->size)
        return FAIL(&probe->refusal, "%s is only %" PRIu64 " bytes long", spec->symbol,
                    symbol->size);
    if (spec->is_return && strstr(symbol->name, ".cold"))
        return FAIL(&probe->refusal, "that is a part of a function, and is never called");
    return check_instruction(probe, file, symbol);
}

static void find_targets(struct probes *probes, struct probe *probe, const struct code_file *file,
                         struct targets *targets)
{
    const struct probe_spec *spec = &probe->spec;
    /* The dynamic linker has its own strlen and mmap, which nobody means without saying so. */
    bool exports_only = !spec->library && strncmp(basename(file->path), "ld-linux", 8) == 0;
    for (size_t i = 0; i < symbols_of(file).count; i++) {
        const struct symbol *symbol = &symbols_of(file).items[i];
        if (exports_only && symbol->local)
            continue;
        struct target target = {symbol->address + spec->offset, symbol->kind == SYMBOL_INDIRECT};
        bool known = targets->count && targets->items[targets->count - 1].address == target.address;
        if (!known && has_version(symbol, spec->version) &&
            has_name(probes, symbol, spec->symbol) && check_symbol(probe, file, symbol))
            ARRAY_PUSH(*targets, target);
    }
}

const struct targets *resolve_in_file(struct probes *probes, struct probe *probe,
                                      struct code_file *file)
{
    struct targets *targets = map_get(&file->targets, probe->id);
    if (targets)
        return targets;
    targets = allocate(1, sizeof *targets);
    map_put(&file->targets, probe->id, targets);
    if (probe->spec.symbol && resolve_covers_file(&probe->spec, file))
        find_targets(probes, probe, file, targets);
    return targets;
}
