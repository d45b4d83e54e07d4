#include "support/suite.h"

#include <CUnit/Basic.h>
#include <ftw.h>
#include <stdio.h>

static char *scratch_folder;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

int suite_run(const char *name, const Test *tests, size_t count, const char *only)
{
    scratch_folder = g_dir_make_tmp("satrun-test-XXXXXX", NULL);
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite(name, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (!only || g_str_equal(only, tests[i].name))
            CU_add_test(suite, tests[i].name, tests[i].run);
    CU_basic_run_tests();
    gboolean passed = CU_get_number_of_tests_run() > 0 && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(scratch_folder);
    return passed ? 0 : 1;
}

void suite_assert_text(const char *actual, const char *wanted, gboolean whole, const char *file, unsigned line)
{
    gboolean holds = actual && (whole ? g_str_equal(actual, wanted) : strstr(actual, wanted) != NULL);
    g_autofree char *message = g_strdup_printf("wanted \"%s\", got \"%s\"", wanted, actual ? actual : "(null)");
    CU_assertImplementation(holds, line, message, file, "", CU_FALSE);
}

const char *scratch_path(const char *name)
{
    g_autofree char *path = g_build_filename(scratch_folder, name, NULL);
    return g_intern_string(path);
}

const char *scratch_file(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    CU_ASSERT_TRUE(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    return path;
}
