/* The rule lua: an expression, or a script's function, that says true or false for each packet. */
#include "formula.h"
#include "tokens.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Formula formula;
    int64_t start;
    bool started; /* the maker has run for this window */
    bool sampled;
    SatrunVerdict verdict;
    char remark[256];
} Rule;

enum { SLOT_VERDICT = SLOT_COUNT + 1, SLOT_REASON };

__attribute__((format(printf, 3, 4))) static SatrunVerdict remark(Rule *rule, SatrunVerdict verdict, const char *format,
                                                                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rule->remark, sizeof rule->remark, format, arguments);
    va_end(arguments);
    return verdict;
}

static SatrunVerdict lua_failed(Rule *rule)
{
    remark(rule, SATRUN_CANNOT_JUDGE, "%s", sandbox_error(&rule->formula.sandbox, -1));
    lua_settop(rule->formula.sandbox.lua, SLOT_COUNT);
    return SATRUN_CANNOT_JUDGE;
}

static SatrunVerdict read_verdict(Rule *rule)
{
    lua_State *lua = rule->formula.sandbox.lua;
    int type = wide_is(lua, SLOT_VERDICT) ? LUA_TNUMBER : lua_type(lua, SLOT_VERDICT);
    if (type == LUA_TBOOLEAN)
        return lua_toboolean(lua, SLOT_VERDICT) ? SATRUN_TRUE : SATRUN_FALSE;
    if (type == LUA_TUSERDATA)
        return SATRUN_UNDECIDED;
    return remark(rule, SATRUN_CANNOT_JUDGE, SATRUN_MESSAGE("it must give true or false, but gives %s%s"),
                  type == LUA_TNIL ? "" : "a ", lua_typename(lua, type));
}

/* `sqrt(-1) ~= 5` is true to Lua. The processor's flag shows that a NaN was made on the way. */
static SatrunVerdict evaluate(Rule *rule)
{
    if (!rule->started && !formula_restart(&rule->formula))
        return lua_failed(rule);
    rule->started = true;
    if (fetestexcept(FE_INVALID))
        feclearexcept(FE_INVALID);
    if (!formula_call(&rule->formula, 2))
        return lua_failed(rule);
    if (fetestexcept(FE_INVALID))
        return remark(rule, SATRUN_NOT_A_NUMBER, SATRUN_MESSAGE("a step of the formula is not a number"));
    return read_verdict(rule);
}

/* Made-up values can show a wrong type of result. An error in the function may be their own doing, so it passes. */
static SatrunStatus try_out(Rule *rule)
{
    Formula *formula = &rule->formula;
    for (size_t i = 0; i < formula->binding_count; i++) {
        const Binding *binding = &formula->bindings[i];
        formula_set(formula, binding,
                    &(SatrunValue){.type = binding->meets_text ? SATRUN_TEXT : SATRUN_INT, .integer = 1});
    }
    if (!formula_restart(formula))
        return satrun_fail(formula->host, "%s", sandbox_error(&formula->sandbox, -1));
    if (!formula_call(formula, 2) || read_verdict(rule) != SATRUN_CANNOT_JUDGE)
        return SATRUN_OK;
    if (strcmp(formula->inputs[formula->input_count - 1], formula->setting) == 0 &&
        name_holds_comparison(formula->setting))
        return satrun_fail(formula->host,
                           "all of this is read as one name; write a space before and after a word that compares");
    return satrun_fail(formula->host, "%s", rule->remark);
}

static SatrunStatus rule_open(const SatrunHost *host, const SatrunRuleSetup *setup, SatrunRuleTraits *traits,
                              void **self)
{
    Rule *rule = calloc(1, sizeof *rule);
    if (!rule)
        return satrun_fail(host, "out of memory");
    const Formula *formula = &rule->formula;
    if (formula_open(&rule->formula, host, setup->setting, setup)) {
        formula_free(rule);
        return SATRUN_FAILED;
    }
    bool reads = false;
    for (size_t i = 0; i < formula->binding_count; i++) {
        reads |= formula->bindings[i].kind == BINDING_INPUT;
        traits->flags |= formula->bindings[i].kind == BINDING_BASELINE ? SATRUN_NEEDS_BASELINE : 0;
    }
    if (reads ? try_out(rule) : satrun_fail(host, "it reads no parameter, so no telemetry could change its verdict")) {
        formula_free(rule);
        return SATRUN_FAILED;
    }
    traits->more_inputs = formula->inputs + setup->input_count;
    traits->more_input_count = formula->input_count - setup->input_count;
    traits->labels = formula->labels;
    traits->label_count = formula->label_count;
    *self = rule;
    return SATRUN_OK;
}

static const SatrunValue *value_of(BindingKind kind, uint32_t index, const SatrunSample *sample)
{
    return kind == BINDING_ARGUMENT ? &sample->arguments[index] : &sample->readings[index].value;
}

static bool is_compared_with_number(const Binding *binding, const SatrunSample *sample)
{
    if (binding->meets_number || binding->peer_kind == BINDING_CONSTANT || binding->peer_kind == BINDING_ELAPSED)
        return binding->meets_number;
    uint32_t type = value_of(binding->peer_kind, binding->peer_index, sample)->type;
    return type == SATRUN_INT || type == SATRUN_UINT || type == SATRUN_REAL;
}

/* Sets every binding, so that the reason can show them all, and judges if each has a usable value. */
static SatrunVerdict judge(Rule *rule, const SatrunSample *sample, bool opening)
{
    Formula *formula = &rule->formula;
    SatrunValue elapsed = {.type = SATRUN_REAL, .number = (double)(sample->time - rule->start) / SATRUN_SECOND};
    SatrunVerdict verdict = SATRUN_TRUE;
    rule->remark[0] = '\0';
    for (const Binding *binding = formula->bindings; binding < formula->bindings + formula->binding_count; binding++) {
        if (binding->kind == BINDING_BASELINE && !opening)
            continue;
        const SatrunValue *value =
            binding->kind == BINDING_ELAPSED ? &elapsed : value_of(binding->kind, binding->index, sample);
        SatrunValue raw;
        if (value->type >= SATRUN_TEXT && is_compared_with_number(binding, sample)) {
            if (value->type != SATRUN_LABEL || binding->meets_text)
                return remark(rule, SATRUN_CANNOT_JUDGE, SATRUN_MESSAGE("%s is text, but is compared with a number"),
                              binding->name);
            raw = (SatrunValue){.type = value->number > 0 ? SATRUN_UINT : SATRUN_INT, .integer = value->integer};
            value = &raw;
        }
        bool missing = value->type == SATRUN_NO_VALUE, nan = value->type == SATRUN_REAL && isnan(value->number);
        if (!formula_set(formula, binding, value))
            return lua_failed(rule);
        if (binding->kind == BINDING_BASELINE && (missing || nan))
            return remark(rule, SATRUN_CANNOT_JUDGE, SATRUN_MESSAGE("%s has no number for a baseline"), binding->name);
        if (nan || (missing && verdict == SATRUN_TRUE))
            verdict = nan ? SATRUN_NOT_A_NUMBER : SATRUN_UNDECIDED;
    }
    if (verdict == SATRUN_TRUE)
        return evaluate(rule);
    lua_settop(formula->sandbox.lua, SLOT_COUNT);
    return verdict;
}

/* A script starts again after the baselines, so that it does not count them as a packet. */
static SatrunStatus rule_begin(void *self, const SatrunSample *baseline, SatrunVerdict *verdict)
{
    Rule *rule = self;
    rule->start = baseline->time;
    rule->started &= !rule->formula.is_script;
    *verdict = rule->verdict = judge(rule, baseline, true);
    rule->started &= !rule->formula.is_script;
    rule->sampled = false;
    return SATRUN_OK;
}

static SatrunStatus rule_sample(void *self, const SatrunSample *sample, SatrunVerdict *verdict)
{
    Rule *rule = self;
    if (rule->verdict != SATRUN_CANNOT_JUDGE)
        rule->verdict = judge(rule, sample, false);
    rule->sampled = true;
    *verdict = rule->verdict;
    return SATRUN_OK;
}

/* What a script remembers may be wrong for the packets that it missed. An expression remembers nothing. */
static SatrunStatus rule_gap(void *self, int64_t time, SatrunVerdict *verdict)
{
    Rule *rule = self;
    if (rule->formula.is_script && rule->verdict != SATRUN_CANNOT_JUDGE)
        *verdict = rule->verdict =
            remark(rule, SATRUN_CANNOT_JUDGE, SATRUN_MESSAGE("the telemetry has a gap at %.6g s"),
                   (double)(time - rule->start) / SATRUN_SECOND);
    return SATRUN_OK;
}

static SatrunStatus rule_end(void *self, int64_t time, SatrunVerdict *verdict)
{
    (void)time;
    Rule *rule = self;
    if (rule->verdict == SATRUN_UNDECIDED && rule->sampled)
        *verdict = rule->verdict =
            remark(rule, SATRUN_CANNOT_JUDGE, SATRUN_MESSAGE("it was still undecided when the window ended"));
    return SATRUN_OK;
}

static void write_binding(FILE *out, lua_State *lua, const Binding *binding)
{
    static const char *const marks[BINDING_ELAPSED + 1][2] = {[BINDING_INPUT] = {"", ""},
                                                              [BINDING_BASELINE] = {"before(", ")"},
                                                              [BINDING_ARGUMENT] = {"$", ""},
                                                              [BINDING_ELAPSED] = {"", ""}};
    lua_getupvalue(lua, SLOT_MAKER, binding->upvalue);
    SatrunValue value = wide_read(lua, -1);
    fprintf(out, "%s%s%s", marks[binding->kind][0], binding->name, marks[binding->kind][1]);
    if (value.type == SATRUN_REAL)
        fprintf(out, " = %.15g", isnan(value.number) ? NAN : value.number);
    else if (value.type != SATRUN_NO_VALUE)
        fprintf(out, value.type == SATRUN_UINT ? " = %" PRIu64 : " = %" PRId64, value.integer);
    else if (lua_isnil(lua, -1))
        fputs(" has no value", out);
    else
        fprintf(out, " = \"%.60s\"", lua_tostring(lua, -1));
    lua_pop(lua, 1);
}

static void rule_describe(void *self, char *text, size_t size)
{
    const Rule *rule = self;
    const Formula *formula = &rule->formula;
    lua_State *lua = formula->sandbox.lua;
    FILE *out = size ? fmemopen(text, size, "w") : NULL;
    if (!out)
        return;
    if (rule->remark[0])
        fprintf(out, "%s; ", rule->remark);
    if (lua_type(lua, SLOT_REASON) == LUA_TSTRING)
        fprintf(out, "%s; ", lua_tostring(lua, SLOT_REASON));
    for (size_t i = 0; i < formula->binding_count; i++) {
        fputs(i ? ", " : "", out);
        write_binding(out, lua, &formula->bindings[i]);
    }
    fclose(out);
    text[size - 1] = '\0';
}

const SatrunRule formula_rule = {
    .struct_size = sizeof formula_rule,
    .about = {.name = "lua",
              .summary = SATRUN_MESSAGE("a Lua expression or script over any parameters is true"),
              .usage = "EXPRESSION: with parameters by name, before(NAME), $ARGUMENT, elapsed_s, and $1 for the first "
                       "name in `parameter`\n"
                       "FILE.lua: a script that returns a function, which gives true, false or undecided",
              .example = "abs($1 * $2 - $3) < 0.5"},
    .example_inputs = 3,
    .open = rule_open,
    .close = formula_free,
    .begin = rule_begin,
    .sample = rule_sample,
    .gap = rule_gap,
    .end = rule_end,
    .describe = rule_describe,
};
