/* The parts of the SCOS-2000 MIB reader. */
#pragma once

#include "import/meaning.h"

/* Each has its file, named in lower case. */
typedef enum {
    PCF,
    CUR,
    CAF,
    CAP,
    TXF,
    TXP,
    MCF,
    LGF,
    OCF,
    OCP,
    PID,
    PIC,
    TPCF,
    PLF,
    VPD,
    TCP,
    PCPC,
    PCDF,
    CCF,
    CPC,
    CDF,
    CCA,
    CCS,
    PAF,
    PAS,
    PRF,
    PRV,
    PTV,
    CVS,
    CVE,
    CVP,
    MIB_TABLES
} MibTable;

typedef struct MibRow MibRow;
struct MibRow {
    Place place;
    const char **fields;
    guint count;
    MibRow *next, *last; /* among the rows with the same first field */
    void *data;          /* the reader's own */
    bool used;
};

typedef struct {
    Import *import;
    GPtrArray *rows[MIB_TABLES];
    GHashTable *by_key[MIB_TABLES];
    GPtrArray *reports; /* MibReport */
    GPtrArray *synthetics;
    GHashTable *synthetic_readers; /* from a row of PCF to the synthetics that name it */
} Mib;

/* A packet of PUS service 1, which says how far a command got. */
typedef struct {
    const Item *sequence; /* that it quotes */
    int64_t apid, subtype;
} MibReport;

/* rows.c */

/* The first row with that key, or NULL. The key is the first field, but for PLF the SPID. */
MibRow *mib_find(const Mib *mib, MibTable table, const char *key);
/* The rows with that key, in the order of a numeric field. */
GPtrArray *mib_sorted(const Mib *mib, MibTable table, const char *key, guint field);
/* "" if the row is NULL or shorter. */
const char *mib_text(const MibRow *row, guint field);
/* The first letter in upper case, or `fallback` if it is blank. */
char mib_letter(const MibRow *row, guint field, char fallback);
/* A fault if it is neither blank nor a modest whole number. */
int64_t mib_integer(const Mib *mib, const MibRow *row, guint field, int64_t fallback);
/* A number whose whole form is in radix D, H or O. */
bool mib_parse(const char *text, char radix, Value *value);
/* The same, with a fault if it is none. */
Value mib_number(const Mib *mib, const MibRow *row, guint field, char radix);

/* types.c */

/* Fills in the type and length from the PTC in `field` and the PFC after it. */
void mib_read_type(const Mib *mib, const MibRow *row, guint field, Item *item);
bool mib_is_time(const Mib *mib, const MibRow *row, guint field);
/* Gives a placed item a flaw if its byte order has no meaning there. */
void mib_check_order(Item *item);
/* A curve of CAF and CAP, or of CCA and CCS, whose points have the engineering value first. */
void mib_read_curve(const Mib *mib, const MibRow *curve, MibTable points, bool extended, Item *item);
/* What all fields of a parameter of PCF share. */
const Item *mib_parameter(const Mib *mib, MibRow *row);

/* packets.c, commands.c */

void mib_read_packets(Mib *mib);
void mib_read_commands(Mib *mib);

/* synthetic.c */

void mib_read_synthetics(Mib *mib);
/* Adds those whose operands the packet holds. */
void mib_add_synthetics(const Mib *mib, Definition *packet);
/* Lists those that no packet got. */
void mib_list_synthetics(const Mib *mib);

/* checks.c */

/* Adds a command's pre-transmission checks and verification stages. */
void mib_add_checks(const Mib *mib, const MibRow *row, Definition *command);

enum {
    CCF_NAME,
    CCF_DESCR,
    CCF_DESCR2,
    CCF_CRITICAL = 4,
    CCF_PKTID,
    CCF_TYPE,
    CCF_STYPE,
    CCF_APID,
    CCF_EXEC = 11,
    CCF_DEFSET = 17,
    CCF_RAPID,
    CCF_ACK
};
