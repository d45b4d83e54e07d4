/* What people have done about a run through the floor's service. It is kept beside the record, which is sealed. */
#pragma once

#include "codec/basics.h"

#define REVIEW_FILE "review.json"

typedef enum { REVIEW_START, REVIEW_DISPOSITION, REVIEW_SIGNATURE } ReviewKind;
typedef enum { DECISION_REWORK, DECISION_RETEST, DECISION_TEST_FAULT, DECISION_WAIVED } Decision;
typedef enum { MEANING_REVIEWED, MEANING_APPROVED, MEANING_REJECTED } Meaning;
extern const char *const REVIEW_KIND_NAMES[], *const DECISION_NAMES[], *const MEANING_NAMES[];

/* A text that is not there is "". */
typedef struct {
    ReviewKind kind;
    const char *account;
    Nanos at;
    const char *digest; /* of the record then; the entry holds for no other */
    const char *reason;
    Meaning meaning; /* of a signature */
    /* Of a disposition, which covers all failures of one step on one satellite. */
    Decision decision;
    int64_t failure; /* the sequence number of the first of them */
    const char *subject, *reference;
    bool is_unlogged; /* only the file has it, so nobody vouches for it */
} ReviewEntry;

/* Each ReviewEntry, oldest first; none if the folder has no such file. */
GArray *review_read(const char *folder, GError **error);
/* The same, but the floor's log decides. `logged` has its texts for this run, oldest first. */
GArray *review_read_against(const char *folder, const GPtrArray *logged);
/* For that log. The caller frees it. */
char *review_entry_text(const ReviewEntry *entry);
/* The caller keeps others from adding at the same time. */
bool review_add(const char *folder, const ReviewEntry *entry, GError **error);
/* Whether it counts for a record with this digest, which may be NULL. */
bool review_holds(const ReviewEntry *entry, const char *digest);
/* The newest disposition of this failure, or NULL. */
const ReviewEntry *review_disposition(const GArray *entries, int64_t failure, const char *digest);
