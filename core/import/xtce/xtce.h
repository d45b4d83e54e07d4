/* The parts of the XTCE reader. */
#pragma once

#include "import/derived.h"
#include "import/xtce/xml.h"

typedef enum {
    XTCE_PARAMETER,
    XTCE_PARAMETER_TYPE,
    XTCE_CONTAINER,
    XTCE_ARGUMENT_TYPE,
    XTCE_COMMAND,
    XTCE_COMMAND_CONTAINER,
    XTCE_SYSTEM,
    XTCE_KINDS
} XtceKind;

typedef struct {
    Import *import;
    Element top; /* stands above the files' roots */
    GPtrArray *all[XTCE_KINDS];
    GHashTable *packets;    /* from a container to its Definition */
    GHashTable *algorithms; /* from a parameter to the MathAlgorithms that read it */
} Xtce;

/* A parameter, or with `name` unlike its own, a member or element of it. */
typedef struct {
    Element *parameter;
    const char *name;
} Target;

typedef struct {
    Element *node;
    Target target, other; /* `other` is compared with, if there is no value */
    const char *sign, *value;
    bool calibrated, other_calibrated;
    bool alternative; /* to the one before it, which is an = on the same target */
} Comparison;

/* A packet or command that is being laid out. */
typedef struct {
    Xtce *xtce;
    Import *import;
    Definition *definition;
    Position cursor;
    GHashTable *latest;   /* from a name to the last Item that had it */
    GArray *restrictions; /* the Comparisons of its containers */
    GPtrArray *alarms;    /* see alarm_conditions.c */
    /* For a command, from names to Arguments and to the values assigned to them. NULL for a packet. */
    GHashTable *arguments, *assignments;
    const char *at_hand; /* the name of what is being placed */
    bool has_moved;      /* something before the cursor varies in size */
} Builder;

/* names.c */

/* Notes the names that a SpaceSystem and those in it define. */
void xtce_index_system(Xtce *xtce, Element *system);
/* What the attribute of `from` names. NULL if there is none, which is listed if it is `required`. */
Element *xtce_resolve(Xtce *xtce, XtceKind kind, const Element *from, const char *attribute, bool required);
/* The target of a parameterRef; its parameter is NULL if there is none. */
Target xtce_target(Xtce *xtce, const Element *from);
const char *xtce_name(const Element *node);
/* The name of its space system. */
const char *xtce_scope(const Element *node);
const char *xtce_description(const Element *node);
/* A modest whole number; else a fault, and the fallback. NULL text gives the fallback too. */
int64_t xtce_integer(Xtce *xtce, const Element *node, const char *text, int64_t fallback);
Element *xtce_base_type(Xtce *xtce, const Element *type);
/* A child of the type, or else of its base type. */
Element *xtce_type_child(Xtce *xtce, const Element *type, const char *name);
const char *xtce_type_attribute(Xtce *xtce, const Element *type, const char *name);
/* The item of this packet or command that the target is, or NULL. */
Item *builder_find(const Builder *builder, Target target);

/* types.c */

/* The type's encoding element, or NULL. What that does not say comes from the encodings of its base types. */
Element *xtce_encoding(Xtce *xtce, const Element *type);
const char *xtce_unit(Xtce *xtce, const Element *type);
/* What all fields of a simple type share. The size of text and bytes is left open. */
const Item *xtce_simple_type(Xtce *xtce, Element *type, const char *name);

/* labels.c */

void xtce_read_labels(Xtce *xtce, Element *type, Item *item);

/* arguments.c */

/* An argument's calibrator gives the raw value, so the item gets its inverse. */
void xtce_read_argument_calibrator(Xtce *xtce, const Element *encoding, Item *item);
/* Why an encoding's bytes are in doubt, if a CRC or an algorithm makes them. Otherwise NULL. */
const char *xtce_computed_bytes(Import *import, Element *encoding);
/* Adds a value of a simple type to a command. */
void builder_add_argument(Builder *builder, Item item, const Element *type);

/* math.c */

/* Of a PolynomialCalibrator. False if one is faulty. */
bool xtce_read_terms(const Element *calibrator, Polynomial *polynomial);
/* Follows contexts that test only one parameter's raw value. That becomes the item's source: the conversion is right
 * for no other. `fallback` is the DefaultCalibrator, or NULL. */
void xtce_read_contexts(Xtce *xtce, Element *list, const Element *fallback, Item *item);
void xtce_read_math(Import *import, Element *calibrator, Item *item);

/* ranges.c */

/* The type's DefaultAlarm. NULL if it has none, or if that is disabled. */
Element *xtce_alarm(Xtce *xtce, const Element *type);
void xtce_read_alarms(Xtce *xtce, Element *type, Item *item);
void xtce_read_valid_ranges(Xtce *xtce, Element *type, Item *item);
/* A Level for an alarmLevel. */
Level xtce_level(const char *name);

/* conditions.c */

/* Whether it asks for another value of its parameter than the present one. */
bool xtce_is_earlier(Xtce *xtce, const Element *reference);
/* Appends the Comparisons among the children of `criteria`, all of which must hold. NULL, or why they cannot be. */
const char *xtce_read_criteria(Xtce *xtce, Element *criteria, GArray *comparisons);
/* The same for one Comparison or Condition. */
const char *xtce_read_comparison(Xtce *xtce, Element *node, GArray *comparisons);
/* The comparison in raw values. NULL, or why it cannot be. */
const char *xtce_raw_condition(Import *import, const Comparison *comparison, Item *item, Condition *condition);
/* As numbers, if both are. */
bool xtce_is_same_value(const char *left, const char *right);
/* Makes the restrictions a packet's conditions. */
void xtce_restrict_packet(Builder *builder);
/* A value that XTCE wrote for the item, as a cell has it. */
const char *xtce_value(Import *import, const Item *item, const char *text);

/* layout.c */

void builder_start(Builder *builder, Xtce *xtce, const Element *owner);
void builder_clear(Builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)
/* Lays out the entries of the containers, which are listed from the most specific to its last base. */
void builder_add_containers(Builder *builder, const GPtrArray *chain);
/* Appends a container and its bases. If one is missing, the chain ends with NULL. */
void xtce_container_chain(Xtce *xtce, Element *container, GPtrArray *chain);
/* The container that an element's containerRef names. */
Element *xtce_container(Xtce *xtce, const Element *from);

/* fields.c */

/* What is being placed: a parameter or argument, or a part of one. */
typedef struct {
    Element *owner; /* the Parameter or Argument */
    const char *name, *description;
    const char *value;    /* initial or assigned */
    const Element *entry; /* may give an array's dimensions */
    int depth;
    bool assigned; /* the value is the only one allowed */
    bool is_blank; /* it has no default, whatever its type says */
} Subject;

void builder_add_value(Builder *builder, Subject subject, Element *type);
/* Reads the FixedValue or DynamicValue in `holder`. NULL, or why it cannot be. */
const char *builder_amount(Builder *builder, Element *holder, Amount *amount);
/* Stands for what cannot be laid out; nothing after it has a known place. */
void builder_give_up(Builder *builder, const Element *node, const char *name, const char *why);

/* derived.c, alarm_conditions.c */

void xtce_index_algorithms(Xtce *xtce);
void xtce_note_alarm_conditions(Builder *builder, const Element *type, Item *item);
/* Each comes when all fields are laid out. */
void xtce_add_algorithms(Builder *builder);
void xtce_add_alarm_conditions(Builder *builder);

/* commands.c, verifiers.c */

void xtce_read_command(Xtce *xtce, Element *command);
/* Adds the constraints and verifiers of a MetaCommand and its bases, which follow it in `chain`. */
void xtce_read_verifiers(Xtce *xtce, const GPtrArray *chain, Definition *command);
