/* Turns the text of a module into instructions. */
#include "ptx.h"

#include <ctype.h>

struct parser {
    const char *rest;
    char token[512];
    int line;
    CUmodule module;
    CUfunction kernel;
};

#define UNDERSTOOD(condition) \
    REQUIRE(condition, "the stand-in does not understand \"%s\" in line %d of a module", parser->token, parser->line)

static bool is_in_word(char character) {
    return isalnum(character) || (character && strchr("_.%$", character));
}

static void advance(struct parser *parser) {
    const char *start = parser->rest;
    while (isspace(*start) || !strncmp(start, "//", 2)) {
        parser->line += *start == '\n';
        start += isspace(*start) ? 1 : strcspn(start, "\n");
    }
    const char *end = start + !!*start;
    while ((is_in_word(*start) || *start == '-') && is_in_word(*end))
        end++;
    UNDERSTOOD(end - start < (long)sizeof parser->token);
    *(char *)mempcpy(parser->token, start, end - start) = 0;
    parser->rest = end;
}

static bool is_at(const struct parser *parser, const char *token) {
    return !strcmp(parser->token, token);
}

static bool take(struct parser *parser, const char *token) {
    return is_at(parser, token) && (advance(parser), true);
}

static void skip_past(struct parser *parser, const char *token) {
    for (; !take(parser, token); advance(parser))
        UNDERSTOOD(parser->token[0]);
}

static uint64_t number_in(const char *text) {
    bool is_float = text[0] == '0' && text[1] && strchr("fFdD", text[1]);
    return is_float ? strtoull(text + 2, NULL, 16) : strtoull(text, NULL, 0);
}

static uint64_t take_number(struct parser *parser) {
    UNDERSTOOD(isdigit(parser->token[parser->token[0] == '-']));
    uint64_t number = number_in(parser->token);
    advance(parser);
    return number;
}

struct symbol *find_symbol(const struct symbols *symbols, const char *name) {
    for (size_t index = symbols->count; index--;)
        if (!strcmp(symbols->all[index].name, name))
            return &symbols->all[index];
    return NULL;
}

static struct symbol *add_symbol(struct symbols *symbols, const char *name, uint64_t value, size_t bytes) {
    symbols->all = realloc(symbols->all, (symbols->count + 1) * sizeof *symbols->all);
    symbols->all[symbols->count] = (struct symbol){strdup(name), value, bytes};
    return &symbols->all[symbols->count++];
}

static struct type type_named(const char *name) {
    if (!strcmp(name, "pred"))
        return (struct type){'p', 1};
    return strchr("busf", name[0]) && isdigit(name[1]) ? (struct type){name[0], atoi(name + 1)} : (struct type){0};
}

/* Reads "[.align N] .type name[[count]]". A variable is placed in `space`, of which `used` bytes are taken. */
static struct symbol *declare(struct parser *parser, struct symbols *symbols, uint64_t space, size_t *used, size_t *unit) {
    size_t alignment = take(parser, ".align") ? take_number(parser) : 0;
    size_t bytes = type_named(parser->token + 1).bits / 8;
    UNDERSTOOD(bytes);
    advance(parser);
    *used = ROUND_UP(*used, alignment ?: bytes);
    struct symbol *symbol = add_symbol(symbols, parser->token, space + *used, bytes);
    advance(parser);
    if (take(parser, "["))
        symbol->bytes *= take_number(parser), skip_past(parser, "]");
    *used += symbol->bytes;
    if (unit)
        *unit = bytes;
    return symbol;
}

static CUresult define_global(struct parser *parser) {
    size_t unit, used = 0;
    struct symbol *symbol = declare(parser, &parser->module->variables, 0, &used, &unit);
    struct range *range = allocate(parser->module->context, symbol->bytes);
    if (!range)
        return CUDA_ERROR_OUT_OF_MEMORY;
    symbol->value = range->start;
    char *data = memset(range->chunk->data, 0, symbol->bytes);
    while (!take(parser, ";")) {
        if (take(parser, "=") || take(parser, "{") || take(parser, ",") || take(parser, "}"))
            continue;
        uint64_t value = take_number(parser);
        data = mempcpy(data, &value, unit);
    }
    return CUDA_SUCCESS;
}

/* A register comes into being where it is first named. It starts as rubbish, as a real one does. */
static uint16_t take_register(struct parser *parser) {
    struct symbols *registers = &parser->kernel->registers;
    const char *name = parser->token;
    UNDERSTOOD(is_in_word(name[name[0] == '-']) && registers->count < UINT16_MAX);
    struct symbol *symbol = find_symbol(registers, name);
    if (!symbol) {
        struct symbol *named = find_symbol(&parser->kernel->parameters, name) ?: find_symbol(&parser->module->variables, name);
        UNDERSTOOD(name[0] != '%' || isdigit(name[strlen(name) - 1]) || !strncmp(name, "%SP", 3));
        bool is_number = isdigit(name[0]) || name[0] == '-';
        symbol = add_symbol(registers, name, named ? named->value : is_number ? number_in(name) : 0xbad0bad0bad0bad0, 0);
    }
    advance(parser);
    return symbol - registers->all;
}

static int index_in(const char *const *names, const char *name) {
    for (int index = 0; names[index]; index++)
        if (!strcmp(names[index], name))
            return index;
    return -1;
}

static void take_mnemonic(struct parser *parser, struct instruction *instruction) {
#define AS_NAME(name) #name,
    static const char *const operations[] = {OPERATIONS(AS_NAME) NULL}, *const modifiers[] = {MODIFIERS(AS_NAME) NULL};
    char *rest = strdupa(parser->token);
    int operation = index_in(operations, strsep(&rest, "."));
    UNDERSTOOD(operation >= 0);
    instruction->operation = operation;
    for (char *part; (part = strsep(&rest, "."));) {
        int modifier = index_in(modifiers, part);
        if (modifier >= 0) {
            instruction->modifiers |= 1ull << modifier;
            continue;
        }
        instruction->source_type = type_named(part);
        UNDERSTOOD(instruction->source_type.bits);
        if (!instruction->type.bits)
            instruction->type = instruction->source_type;
    }
    advance(parser);
}

static void take_instruction(struct parser *parser) {
    struct instruction instruction = {.guard = ALWAYS, .line = parser->line};
    if (take(parser, "@")) {
        instruction.is_negated = take(parser, "!");
        instruction.guard = take_register(parser);
    }
    take_mnemonic(parser, &instruction);
    for (bool is_braced = false; !take(parser, ";");) {
        if (take(parser, "{")) {
            is_braced = true;
            instruction.starts_braced = !instruction.count;
        } else if (take(parser, "}")) {
            is_braced = false;
        } else if (take(parser, "+")) {
            instruction.offset = take_number(parser);
        } else if (!take(parser, ",") && !take(parser, "[") && !take(parser, "]")) {
            UNDERSTOOD(instruction.count < 8);
            instruction.operands[instruction.count++] = take_register(parser);
            instruction.braced += is_braced;
        }
    }
    CUfunction kernel = parser->kernel;
    kernel->code = realloc(kernel->code, (kernel->instructions + 1) * sizeof instruction);
    kernel->code[kernel->instructions++] = instruction;
}

static void take_body(struct parser *parser) {
    CUfunction kernel = parser->kernel;
    for (int depth = 1; depth;) {
        if (take(parser, "{"))
            depth++;
        else if (take(parser, "}"))
            depth--;
        else if (take(parser, ".reg") || take(parser, ".pragma"))
            skip_past(parser, ";");
        else if (take(parser, ".shared"))
            declare(parser, &kernel->registers, SHARED_SPACE, &kernel->shared_bytes, NULL);
        else if (take(parser, ".local"))
            declare(parser, &kernel->registers, LOCAL_SPACE, &kernel->local_bytes, NULL);
        else if (*parser->rest == ':') {
            uint16_t label = take_register(parser);
            kernel->registers.all[label].value = kernel->instructions;
            advance(parser);
        } else if (!take(parser, ";"))
            take_instruction(parser);
    }
    kernel->code = realloc(kernel->code, (kernel->instructions + 1) * sizeof *kernel->code);
    kernel->code[kernel->instructions] = (struct instruction){.operation = OP_ret, .guard = ALWAYS};
}

static void define_kernel(struct parser *parser) {
    static const char *const special[FIRST_ORDINARY] = {
        "%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z",
        "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid", "1"};
    CUfunction kernel = parser->kernel = calloc(1, sizeof *kernel);
    kernel->module = parser->module;
    kernel->name = strdup(parser->token);
    kernel->shared_bytes = parser->module->shared_bytes;
    LIST_INSERT_HEAD(&parser->module->kernels, kernel, link);
    for (int index = 0; index < FIRST_ORDINARY; index++)
        add_symbol(&kernel->registers, special[index], 1, 0);
    skip_past(parser, "(");
    while (take(parser, ".param")) {
        declare(parser, &kernel->parameters, PARAMETER_SPACE, &kernel->parameter_bytes, NULL);
        take(parser, ",");
    }
    UNDERSTOOD(is_at(parser, ")"));
    skip_past(parser, "{");
    take_body(parser);
}

CUresult parse_module(CUmodule module, const char *text) {
    struct parser *parser = &(struct parser){.rest = text, .line = 1, .module = module};
    advance(parser);
    CHECK(take(parser, ".version"), INVALID_IMAGE);
    skip_past(parser, ".target");
    int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                     attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    if (atoi(parser->token + strlen("sm_")) > capability)
        return CUDA_ERROR_INVALID_PTX;
    skip_past(parser, "64");
    while (parser->token[0]) {
        if (take(parser, ".entry")) {
            define_kernel(parser);
        } else if (take(parser, ".global") || take(parser, ".const")) {
            TRY(define_global(parser));
        } else if (take(parser, ".shared")) {
            declare(parser, &module->variables, SHARED_SPACE, &module->shared_bytes, NULL);
        } else {
            UNDERSTOOD(take(parser, ".visible") || take(parser, ".weak") || take(parser, ";"));
        }
    }
    return CUDA_SUCCESS;
}
