// A window may expose constants, as long as operations only read them.
// ranks: 2
// expect: crash
// expect: verified -DFIXED
// expect: crash -DCASE=1
// expect: verified -DCASE=1 -DFIXED
#include "rules.h"

static void test(void)
{
    static const int table[] = {4, 5};
    int value = 0;
    MPI_Win_create((void *)table, sizeof table, sizeof(int), MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    if (CASE == 0)
        (FIXED ? GET(&value, 1 - rank, 1) : PUT(&one, 1 - rank, 1));
    else
        FETCH(&one, &value, FIXED ? MPI_NO_OP : MPI_SUM, 1 - rank, 1);
    MPI_Win_fence(0, win);
    assert(!FIXED || value == 5);
}
