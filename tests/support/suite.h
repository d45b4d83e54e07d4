/* The frame of a unit test program, and scratch files for it. */
#pragma once

#include <CUnit/CUnit.h>
#include <glib.h>
#include <string.h>

typedef struct {
    const char *name;
    void (*run)(void);
} Test;

/* clang-format off */
#define TEST(function) {#function, function}
/* clang-format on */

/* Defines main. An argument on the command line picks one test by name. */
#define SUITE(...) \
    int main(int argc, char **argv) \
    { \
        const Test tests[] = {__VA_ARGS__}; \
        return suite_run(argv[0], tests, G_N_ELEMENTS(tests), argc > 1 ? argv[1] : NULL); \
    }

int suite_run(const char *name, const Test *tests, size_t count, const char *only);

/* Unlike CUnit's own, these show both texts when they fail. */
#define ASSERT_TEXT(actual, wanted) suite_assert_text(actual, wanted, TRUE, __FILE__, __LINE__)
#define ASSERT_CONTAINS(actual, wanted) suite_assert_text(actual, wanted, FALSE, __FILE__, __LINE__)
void suite_assert_text(const char *actual, const char *wanted, gboolean whole, const char *file, unsigned line);

/* The path of `name` in a folder that is removed when the program ends. The path lives as long. */
const char *scratch_path(const char *name);
/* Writes `text` there, and returns the path. */
const char *scratch_file(const char *name, const char *text);
