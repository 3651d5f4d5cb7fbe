/* A folder of its own for a test, which is the current one while the test runs. */
#pragma once

#include "tests/unit/unit.h"

int folder_enter(void **state);
int folder_leave(void **state);
#define TEST_IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, folder_enter, folder_leave)
