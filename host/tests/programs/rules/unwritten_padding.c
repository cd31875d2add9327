// The padding of a `long double`, alone or in a pair, need not be written before an accumulate.
// ranks: 1
// expect: uninitialised unwritten-accumulate
// expect: uninitialised unwritten-accumulate -DCASE=1
// expect: verified -DFIXED
#include "rules.h"

struct pair {
    long double value;
    int index;
};

static void test(void)
{
    static const struct pair mine = {2, 3};
    struct pair *pairs;
    MPI_Win_allocate(2 * sizeof *pairs, sizeof *pairs, MPI_INFO_NULL, WORLD, &pairs, &win);
    pairs[0].value = 1;
    if (FIXED || CASE == 0)
        pairs[0].index = 1;
    if (FIXED || CASE == 1)
        pairs[1].value = 1;
    MPI_Win_fence(0, win);
    MPI_Accumulate(&mine, 1, MPI_LONG_DOUBLE_INT, 0, 0, 1, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, win);
    MPI_Accumulate(&mine.value, 1, MPI_LONG_DOUBLE, 0, 1, 1, MPI_LONG_DOUBLE, MPI_SUM, win);
    MPI_Win_fence(0, win);
}
