#include "expression/parser.h"

#include "input/text.h"

#include <string.h>

typedef struct {
    Cell cell;
    const ExpressionNames *names;
    const char *at;
    int parts, depth;
    Scratch *scratch;
} Parser;

static Expression *parse_sum(Parser *parser);

#define REFUSE(parser, ...) (cell_fault((parser)->cell, __VA_ARGS__), NULL)

static char sign_at(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    return character == 0xD7 ? '*' : character == 0xF7 ? '/' : text_ascii(text);
}

static char peek(Parser *parser)
{
    while (*parser->at && text_is_space(parser->at))
        parser->at = g_utf8_next_char(parser->at);
    return sign_at(parser->at);
}

static bool take(Parser *parser, char sign)
{
    bool found = peek(parser) == sign;
    parser->at = found ? g_utf8_next_char(parser->at) : parser->at;
    return found;
}

bool is_name_character(const char *text)
{
    return *text == '_' || g_unichar_isalnum(g_utf8_get_char(text)) || g_unichar_ismark(g_utf8_get_char(text));
}

const char *skip_word(const char *text)
{
    while (is_name_character(text))
        text = g_utf8_next_char(text);
    return text;
}

static char *keep_part(Parser *parser, const char *start, const char *end)
{
    return input_own(parser->cell.input, g_strndup(start, end - start), g_free);
}

typedef enum { WANT_VALUE, WANT_OPERATOR, WANT_BRACKET, WANT_OPERATOR_OR_BRACKET } Wanted;

static Expression *refuse_here(Parser *parser, Wanted wanted)
{
    static const char *const AT_END[] = {N_("a value is missing at the end"), N_("an operator is missing at the end"),
                                         N_(") is missing at the end"), N_("an operator or ) is missing at the end")};
    static const char *const BEFORE[] = {N_("a value is needed before '%s'%s"),
                                         N_("an operator is needed before '%s'%s"), N_(") is needed before '%s'%s"),
                                         N_("an operator or ) is needed before '%s'%s")};
    char next = peek(parser);
    if (!next)
        return REFUSE(parser, "%s", _(AT_END[wanted]));
    g_autofree char *rest = g_utf8_substring(parser->at, 0, MIN(g_utf8_strlen(parser->at, 80), 20));
    return REFUSE(parser, BEFORE[wanted], rest,
                  next == ',' || next == ';' ? _("; a function's arguments have | between them") : "");
}

static Expression *new_node(Input *input, Expression node)
{
    return input_own(input, g_memdup2(&node, sizeof node), g_free);
}

Expression *parse_constant(Input *input, Datum datum)
{
    /* What was typed can still be read as another type. */
    DatumType type = datum.text                       ? DATUM_ANY
                     : value_is_number(datum.value)   ? DATUM_NUMBER
                     : datum.value.kind == VALUE_TEXT ? DATUM_TEXT
                                                      : DATUM_BYTES;
    datum.lasting = true;
    return new_node(input, (Expression){NODE_CONSTANT, type, .constant = datum});
}

static Expression *parse_reference(Input *input, NodeKind kind, Reference reference)
{
    return new_node(input, (Expression){kind, reference.type, reference.kind, .reference = reference});
}

/* Finds what no value of the names can mend. */
static bool check_operands(Parser *parser, const Expression *node)
{
    const Operation *operation = node->operation;
    for (int i = 0; i < MOST_OPERANDS && node->operands[i]; i++) {
        const Expression *operand = node->operands[i];
        bool is_number =
            operand->kind == NODE_CONSTANT ? value_is_number(operand->constant.value) : operand->type <= DATUM_NUMBER;
        if (operation->takes[i] == DATUM_NUMBER && !is_number)
            return cell_fault(parser->cell, "%s needs numbers, and not text or bytes", operation->name);
        if (operation->takes[i] == DATUM_NUMBER)
            expression_expect_number(operand);
        if (operation->takes[i] == DATUM_ANY && operand->type == DATUM_NUMBER && operand->kind != NODE_REFERENCE)
            return cell_fault(parser->cell, "%s needs text or bytes, and not a number", operation->name);
    }
    const Expression *divisor = strpbrk(operation->name, "/%") ? node->operands[1] : NULL;
    return !divisor || divisor->reads || value_compare(divisor->constant.value, value_integer(0)) != ORDER_EQUAL ||
           cell_fault(parser->cell, "division by zero");
}

/* NULL if one of the first `count` operands is. */
static Expression *combine(Parser *parser, const Operation *operation, int count, Expression *const *operands)
{
    Expression node = {NODE_OPERATION, operation->gives, .operation = operation};
    for (int i = 0; i < count; i++) {
        if (!(node.operands[i] = operands[i]))
            return NULL;
        node.reads |= operands[i]->reads;
    }
    if (++parser->parts > EXPRESSION_MOST_PARTS)
        return REFUSE(parser, N_("it has more than %d operators and functions"), EXPRESSION_MOST_PARTS);
    if (!check_operands(parser, &node))
        return NULL;
    if (node.reads)
        return new_node(parser->cell.input, node);
    g_autoptr(GError) error = NULL;
    Datum datum;
    parser->scratch = parser->scratch ? parser->scratch : scratch_of(parser->cell.input);
    if (!expression_evaluate(&node, &(Evaluation){.scratch = parser->scratch}, &datum, &error))
        return REFUSE(parser, "%s", error->message);
    return parse_constant(parser->cell.input, datum);
}

/* The end of the longest known name after the sign at `text`, or NULL. In text, a point may follow a name. */
static const char *find_name(const char *text, const ExpressionNames *names, bool in_text, Reference *reference)
{
    const char *start = g_utf8_next_char(text);
    bool has_braces = *start == '{';
    start += has_braces;
    char name[EXPRESSION_LONGEST_NAME + 1];
    for (size_t length = strnlen(start, EXPRESSION_LONGEST_NAME); names && length; length--) {
        const char *end = start + length;
        if (has_braces ? *end != '}' : (*end & 0xC0) == 0x80 || is_name_character(end) || (*end == '.' && !in_text))
            continue;
        *(char *)mempcpy(name, start, length) = '\0';
        *reference = (Reference){0};
        if (names->find(names->context, text_ascii(text), name, reference))
            return end + has_braces;
    }
    return NULL;
}

bool starts_with_known_name(const char *text, const ExpressionNames *names)
{
    char sign = text_ascii(text);
    return (sign == '$' || sign == '@') && find_name(text, names, true, &(Reference){0});
}

static Expression *refuse_name(Parser *parser)
{
    const char *start = g_utf8_next_char(parser->at), *end = skip_word(start += *start == '{');
    while (*end == '.' && is_name_character(end + 1))
        end = skip_word(end + 1);
    if (end == start)
        return REFUSE(parser, N_("a name must follow %c"), text_ascii(parser->at));
    if (start[-1] == '{' && *end != '}')
        return REFUSE(parser, N_("write ${name}"));
    if (!parser->names)
        return REFUSE(parser, N_("no name has a value here"));
    parser->names->report(parser->names->context, parser->cell, text_ascii(parser->at), keep_part(parser, start, end));
    return NULL;
}

static Expression *parse_name(Parser *parser, NodeKind kind, bool in_text)
{
    Reference reference;
    const char *end = find_name(parser->at, parser->names, in_text, &reference);
    if (!end)
        return NULL;
    reference.name = keep_part(parser, parser->at, end);
    parser->at = end;
    return parse_reference(parser->cell.input, kind, reference);
}

static Expression *parse_number(Parser *parser)
{
    const char *start = parser->at;
    bool is_hex = false;
    for (char last = 0, next; (next = text_ascii(parser->at)); last = g_ascii_tolower(next)) {
        is_hex |= last == 'x';
        bool after_exponent = last == 'e' && !is_hex && (next == '+' || next == '-');
        bool is_mark = next == '.' || (next == ',' && g_ascii_isdigit(text_ascii(g_utf8_next_char(parser->at))));
        if (!g_ascii_isalnum(next) && !is_mark && !after_exponent)
            break;
        parser->at = g_utf8_next_char(parser->at);
    }
    Value number = value_none();
    if (!cell_value(cell_with(parser->cell, keep_part(parser, start, parser->at)), false, &number))
        return NULL;
    if (number.kind == VALUE_REAL && number.real == 0 && number.digits)
        return REFUSE(parser, N_("a number is too small"));
    return parse_constant(parser->cell.input, (Datum){.value = number});
}

/* NULL after a fault. */
static const char *read_quoted(Parser *parser)
{
    GString *text = g_string_new(NULL);
    const char *at = parser->at + 1;
    for (; *at && (*at != '"' || at[1] == '"'); at += 1 + (*at == '"'))
        g_string_append_c(text, *at);
    parser->at = at + (*at != '\0');
    const char *kept = input_own(parser->cell.input, g_string_free(text, FALSE), g_free);
    return *at ? kept : REFUSE(parser, N_("a quote is not closed"));
}

/* Text that needs no quotes, up to the bracket that ends a call. NULL after a fault. */
static const char *read_bare(Parser *parser)
{
    if (peek(parser) == '"')
        return read_quoted(parser);
    const char *start = parser->at;
    for (int depth = 0; *parser->at && (depth || text_ascii(parser->at) != ')');) {
        depth += (text_ascii(parser->at) == '(') - (text_ascii(parser->at) == ')');
        parser->at = g_utf8_next_char(parser->at);
    }
    return text_trim(keep_part(parser, start, parser->at), parser->at - start);
}

static Expression *parse_text(Parser *parser, const char *text)
{
    return text ? parse_constant(parser->cell.input, (Datum){value_text(text, strlen(text)), text, .lasting = true})
                : NULL;
}

static Expression *parse_file(Parser *parser)
{
    if (peek(parser) == '$')
        return REFUSE(parser, N_("files are read before the run, so a name cannot be a variable; give the variable the "
                                 "value file(NAME)"));
    const char *name = read_bare(parser);
    Datum datum;
    if (name && !*name)
        return REFUSE(parser, N_("write file(NAME)"));
    Cell cell = cell_with(parser->cell, name);
    cell.input = parser->names && parser->names->files ? parser->names->files : cell.input;
    return name && datum_read_file(cell, &datum) ? parse_constant(parser->cell.input, datum) : NULL;
}

static Expression *parse_operands(Parser *parser, const Operation *function)
{
    if (function->least == 0)
        return parse_reference(parser->cell.input, NODE_REFERENCE,
                               (Reference){REFERENCE_NOW, 0, DATUM_NUMBER, .name = "now()"});
    if (!function->apply)
        return parse_file(parser);
    Expression *operands[MOST_OPERANDS] = {0};
    int count = 0;
    bool is_bare_hex = function->takes[0] == DATUM_BYTES && peek(parser) != '$' && peek(parser) != '@';
    for (bool more = peek(parser) != ')'; more; more = take(parser, '|')) {
        if (!function->most && count == 2)
            operands[0] = combine(parser, function, count--, operands);
        if (count && !operands[0])
            return NULL;
        if (count == function->most && count)
            return REFUSE(parser, N_("write %s"), _(function->form));
        if (!(operands[count++] = is_bare_hex ? parse_text(parser, read_bare(parser)) : parse_sum(parser)))
            return NULL;
    }
    if (peek(parser) != ')')
        return refuse_here(parser, WANT_OPERATOR_OR_BRACKET);
    return count < function->least ? REFUSE(parser, N_("write %s"), _(function->form))
                                   : combine(parser, function, count, operands);
}

/* After the opening bracket of a function, or of none. */
static Expression *parse_brackets(Parser *parser, const Operation *function)
{
    if (++parser->depth > EXPRESSION_MOST_DEPTH)
        return REFUSE(parser, N_("its brackets nest more than %d deep"), EXPRESSION_MOST_DEPTH);
    Expression *inside = function ? parse_operands(parser, function) : parse_sum(parser);
    parser->depth--;
    return !inside || take(parser, ')') ? inside
                                        : refuse_here(parser, function ? WANT_BRACKET : WANT_OPERATOR_OR_BRACKET);
}

const Operation *function_called(const char *text)
{
    char name[16];
    size_t length = 0;
    for (; is_name_character(text) && length < sizeof name - 1; text = g_utf8_next_char(text))
        name[length++] = text_ascii(text);
    name[length] = '\0';
    return peek(&(Parser){.at = text}) == '(' ? operation_find(name) : NULL;
}

static Expression *parse_call(Parser *parser)
{
    const Operation *function = function_called(parser->at);
    const char *start = parser->at, *word = keep_part(parser, start, parser->at = skip_word(start));
    if (!take(parser, '('))
        return REFUSE(parser, N_("'%.200s' has no meaning here; write $ before a variable, and @ before a parameter"),
                      word);
    return function
               ? parse_brackets(parser, function)
               : REFUSE(parser, N_("there is no function '%.200s'%s"), word, operation_hint(parser->cell.input, word));
}

static Expression *parse_operand(Parser *parser)
{
    char first = peek(parser);
    if (first == '$' || first == '@') {
        Expression *name = parse_name(parser, NODE_REFERENCE, false);
        return name ? name : refuse_name(parser);
    }
    if (g_ascii_isdigit(first) || first == '.')
        return parse_number(parser);
    if (*parser->at == '"')
        return parse_text(parser, read_quoted(parser));
    if (take(parser, '('))
        return parse_brackets(parser, NULL);
    return is_name_character(parser->at) ? parse_call(parser) : refuse_here(parser, WANT_VALUE);
}

static Expression *parse_signed(Parser *parser)
{
    if (take(parser, '-'))
        return combine(parser, &OPERATION_NEGATE, 1, (Expression *[]){parse_operand(parser)});
    take(parser, '+');
    return parse_operand(parser);
}

static Expression *parse_chain(Parser *parser, const char *signs, Expression *(*parse_part)(Parser *))
{
    Expression *left = parse_part(parser);
    for (char sign; left && (sign = peek(parser)) && strchr(signs, sign);) {
        take(parser, sign);
        /* People write tolerances so: 28+-0.5, or 28+0.5/-0.3. */
        if ((sign == '+' || sign == '/') && sign_at(parser->at) == '-')
            return REFUSE(parser, N_("%c- looks like a tolerance; put a negative number in brackets"), sign);
        left = combine(parser, operation_find((char[]){sign, 0}), 2, (Expression *[]){left, parse_part(parser)});
    }
    return left;
}

static Expression *parse_product(Parser *parser)
{
    return parse_chain(parser, "*/%", parse_signed);
}

static Expression *parse_sum(Parser *parser)
{
    return parse_chain(parser, "+-", parse_product);
}

Expression *parse_expression(Cell cell, const ExpressionNames *names)
{
    Parser parser = {cell, names, .at = cell.text};
    Expression *expression = parse_sum(&parser);
    return expression && peek(&parser) ? refuse_here(&parser, WANT_OPERATOR) : expression;
}

static Expression *append_part(Parser *parser, Expression *text, Expression *part)
{
    return text ? combine(parser, &OPERATION_JOIN, 2, (Expression *[]){text, part}) : part;
}

Expression *parse_template(Cell cell, const ExpressionNames *names, TemplateKind kind)
{
    bool shown = kind == TEMPLATE_PROSE;
    Parser parser = {cell, names, .at = cell.text};
    Expression *text = NULL;
    const char *rest = cell.text;
    while (*parser.at && !(shown && parser.parts > EXPRESSION_MOST_PARTS - 3)) {
        const char *sign = parser.at, *next = g_utf8_next_char(sign);
        bool is_bare_name = is_name_character(next) && !g_ascii_isdigit(*next) && kind != TEMPLATE_ONLY_BRACES;
        bool starts_name = text_ascii(sign) == '$' && (is_bare_name || *next == '{');
        Expression *name = starts_name ? parse_name(&parser, shown ? NODE_SHOWN : NODE_REFERENCE, true) : NULL;
        if (starts_name && !name && names && names->has_variables)
            return refuse_name(&parser);
        if (!name) {
            parser.at = next;
            continue;
        }
        if (sign > rest && !(text = append_part(&parser, text, parse_text(&parser, keep_part(&parser, rest, sign)))))
            return NULL;
        if (!(text = append_part(&parser, text, name)))
            return NULL;
        rest = parser.at;
    }
    return *rest || !text ? append_part(&parser, text, parse_text(&parser, input_keep(cell.input, rest))) : text;
}
