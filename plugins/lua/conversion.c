/* The conversion lua: an expression, or a script's function, of the raw value x. */
#include "arithmetic.h"
#include "formula.h"

#include <math.h>
#include <stdlib.h>

enum { REMEMBERED = 256 };

typedef struct {
    uint32_t raw_type, type; /* SATRUN_NO_VALUE while it is empty */
    int64_t raw;
    union {
        int64_t integer;
        double number;
    };
} Result;

/* Telemetry seldom strays far from its last value, so most packets find their result without entering Lua. */
typedef struct {
    Formula formula;
    Arithmetic arithmetic;
    Result results[REMEMBERED]; /* by the low bits of a raw integer */
} Conversion;

/* False leaves an error on the stack. */
static bool calculate(Formula *formula, const SatrunValue *raw)
{
    for (size_t i = 0; i < formula->binding_count; i++) {
        if (!formula_set(formula, &formula->bindings[i], raw))
            return false;
    }
    return formula_call(formula, 1);
}

/* Nil is what a look-up outside its table gives. */
static SatrunStatus read_result(const Formula *formula, SatrunValue *value)
{
    lua_State *lua = formula->sandbox.lua;
    *value = wide_read(lua, -1);
    if (value->type != SATRUN_NO_VALUE)
        return SATRUN_OK;
    *value = (SatrunValue){.type = SATRUN_REAL, .number = NAN};
    if (lua_isnil(lua, -1))
        return SATRUN_OK;
    return satrun_fail(formula->host, "it must give a number, but gives a %s", luaL_typename(lua, -1));
}

/* A formula may be for numbers or for bytes, and need not cover every value: one trial that works is enough. */
static SatrunStatus try_out(Formula *formula)
{
    static const uint8_t bytes[256];
    static const SatrunValue trials[] = {{.type = SATRUN_BYTES, .text = {bytes, sizeof bytes}},
                                         {.type = SATRUN_INT, .integer = 1000},
                                         {.type = SATRUN_INT, .integer = 100},
                                         {.type = SATRUN_INT, .integer = 0},
                                         {.type = SATRUN_INT, .integer = 1}};
    SatrunValue value;
    if (!formula->binding_count)
        return satrun_fail(formula->host, "it does not use x, the raw value");
    bool works = false, made = formula_restart(formula);
    for (size_t i = 0; made && i < sizeof trials / sizeof trials[0]; i++) {
        if (!calculate(formula, &trials[i]))
            continue;
        if (trials[i].type == SATRUN_INT && read_result(formula, &value))
            return SATRUN_FAILED;
        works = true;
    }
    return works ? SATRUN_OK : satrun_fail(formula->host, "%s", sandbox_error(&formula->sandbox, -1));
}

static SatrunStatus conversion_open(const SatrunHost *host, const char *setting, void **self)
{
    Conversion *conversion = calloc(1, sizeof *conversion);
    if (!conversion)
        return satrun_fail(host, "out of memory");
    Formula *formula = &conversion->formula;
    if (formula_open(formula, host, setting, NULL) || try_out(formula)) {
        formula_free(formula);
        return SATRUN_FAILED;
    }
    if (!formula->is_script)
        arithmetic_compile(&conversion->arithmetic, formula->sandbox.lua, setting);
    *self = formula;
    return SATRUN_OK;
}

static SatrunStatus convert_afresh(Formula *formula, const SatrunValue *raw, SatrunValue *value)
{
    *value = (SatrunValue){.type = SATRUN_REAL, .number = NAN};
    if (raw->type == SATRUN_NO_VALUE || (raw->type == SATRUN_REAL && isnan(raw->number)))
        return SATRUN_OK;
    if (calculate(formula, raw))
        return read_result(formula, value);
    /* An error, such as x // 0, means that x is outside the formula's range. */
    if (!formula->sandbox.exhausted)
        return SATRUN_OK;
    return satrun_fail(formula->host, "%s", sandbox_error(&formula->sandbox, -1));
}

static SatrunStatus conversion_convert(void *self, const SatrunValue *raw, SatrunValue *value)
{
    Conversion *conversion = self;
    if (!(raw->type == SATRUN_REAL && isnan(raw->number)) && arithmetic_calculate(&conversion->arithmetic, raw, value))
        return SATRUN_OK;
    if (raw->type != SATRUN_INT && raw->type != SATRUN_UINT)
        return convert_afresh(&conversion->formula, raw, value);
    Result *result = &conversion->results[(uint64_t)raw->integer % REMEMBERED];
    if (result->raw_type != raw->type || result->raw != raw->integer) {
        if (convert_afresh(&conversion->formula, raw, value))
            return SATRUN_FAILED;
        *result = (Result){raw->type, value->type, raw->integer, {value->integer}};
        if (value->type == SATRUN_REAL)
            result->number = value->number;
    }
    /* Only the member that goes with the type counts. */
    *value = (SatrunValue){.type = result->type, .integer = result->integer, .number = result->number};
    return SATRUN_OK;
}

const SatrunConversion formula_conversion = {
    .struct_size = sizeof formula_conversion,
    .about = {.name = "lua",
              .summary = SATRUN_MESSAGE("a Lua expression or script of the raw value"),
              .usage = "EXPRESSION: with x, the raw value\nFILE.lua: a script that returns a function, which reads x",
              .example = "1 / (1.03e-3 + 2.39e-4 * ln(x)) - 273.15"},
    .open = conversion_open,
    .close = formula_free,
    .convert = conversion_convert,
};
