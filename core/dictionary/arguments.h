/* A command's typed arguments: from an `arguments` cell to the command's data, and back. */
#pragma once

#include "codec/field.h"
#include "dictionary/conversion.h"
#include "expression/expression.h"
#include "input/table.h"

/* An argument with a length ends within this many bytes, not counting those without a length before it. */
enum { ARGUMENTS_MAX_END = 1 << 20 };
enum { ARGUMENTS_MOST_OPEN = 16 };

/* Beside the index of a counter. */
enum { GROUP_NONE = -1, GROUP_UNCOUNTED = -2 };

/* A name for one of the texts that a string takes. */
typedef struct {
    const char *label, *text;
} TextChoice;

/* An argument without a length is *open*. */
typedef struct {
    const char *name;
    Field field;                  /* its offset is that with all open arguments empty */
    unsigned open_before;         /* how many open arguments move it */
    const Conversion *conversion; /* NULL for none */
    const TextChoice *choices;    /* NULL, or they end with a NULL label */
    const char *charset;          /* of a string; NULL for UTF-8 */
    Value min, max;               /* converted values; no value where blank */
    Value fallback, fallback_raw; /* the `default`; no value if it is blank or computed */
    const char *fallback_failure; /* as in Encoded */
    const Expression *formula;    /* a `default` that reads other arguments, or NULL */
    Place place;
    bool placeless;   /* it has no bit_offset, as it goes into a text */
    bool fixed;       /* it takes no value but its default */
    bool is_checksum; /* by its name */
    bool faulty;      /* its row was refused: only the name and the place hold */

    /* See argument_groups.h. */
    int group;
    bool moves;        /* where it stands depends on a number of rounds */
    bool absent;       /* from a step, as its group has no round */
    const char *round; /* in a step, the end of its name: "[2][0]" */

    /* What waits for the command's other arguments; NULL for nothing. */
    const char *after, *formula_text, *counter;
    bool decimal_comma;
} Argument;

typedef struct TextPiece TextPiece;

typedef struct {
    Argument *items;
    size_t count;
    const TextPiece *text; /* NULL unless the command is a line: see command_text.h */
    bool repeats;          /* some are in a group */
} Arguments;

/* The columns that describe an argument, for a table of Column. */
/* clang-format off */
#define ARGUMENT_COLUMNS {"argument", true}, {"bit_offset", false}, {"bit_length", false}, {"type", false}, \
    {"byte_order", false}, {"conversion", false}, {"min", false}, {"max", false}, {"default", false}, \
    {"fixed", false}, {"count", false}, {"encoding", false}
/* clang-format on */
enum { ARGUMENT_COLUMN_COUNT = 12 };

/* Reads those cells, with which the row's columns must start. */
void argument_from_row(const Row *row, Host *host, Argument *argument);

/* Settles what each says of the others, and refuses those that share a name or a bit. Returns a mask of `size` bytes
 * with the bits that they can write, which lives as long as the Input. */
const uint8_t *arguments_lay_out(Arguments *arguments, Input *input, size_t size);

/* Whether its name says that it only stands for a checksum, which an adapter may fill in. */
bool argument_names_checksum(const char *name);

/* The index of an argument, or -1. */
int arguments_find(const Arguments *arguments, const char *name);

/* What `$name` means for the argument with this index. */
Reference argument_reference(const Arguments *arguments, size_t index);

static inline bool argument_has_default(const Argument *argument)
{
    return argument->fallback.kind != VALUE_NONE || argument->formula;
}

typedef struct {
    Bytes data;
    const Value *values; /* converted, defaults included, by the argument's index; an enum's is its label */
    const Value *raws;   /* the same before conversion */
    const char *failure; /* NULL, or the tolerated crash of a plugin that has left `data` unfit to send */
    /* NULL if all is known. Otherwise, by index, what only the run can work out. Those arguments have no value, and
     * `data` is not fit to send. */
    const Expression *const *expressions;
    const Arguments *arguments; /* that the indexes mean: the command's, and then the later rounds of its groups */
} Encoded;

/* Writes a cell such as `level=3|mode=SAFE` over `data`. False after faults, which name `command`. The result lives as
 * long as the Input. `names` may be NULL. */
bool arguments_encode(const Arguments *arguments, const char *command, Bytes data, Cell cell,
                      const ExpressionNames *names, Encoded *encoded);
/* Finishes one that has expressions. The result lives in the scratch. It loads a conversion's plugin into this
 * process. */
bool arguments_compute(Bytes data, const Encoded *planned, const Evaluation *evaluation, Encoded *encoded,
                       GError **error);
/* For one that has expressions: a mask with each bit of its data that they may change. Sets `may_grow` if they can
 * make it longer. The caller frees it. */
uint8_t *arguments_unknown_bits(const Encoded *planned, bool *may_grow);

/* One argument's value, for an expression. */
Datum arguments_datum(const Arguments *arguments, const Encoded *encoded, size_t index);
/* Appends all values as `level=3|mode=SAFE`, for people to read. */
void arguments_append(GString *out, const Encoded *encoded);

/* An argument's raw value in a command's data. No value if the data is too short, or does not say where it is. */
Value arguments_read(const Arguments *arguments, size_t index, Bytes data);
