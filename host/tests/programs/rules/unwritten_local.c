// A local variable starts unwritten, also where an earlier call has left values.
// ranks: 2
// expect: uninitialised unwritten-accumulate
// expect: uninitialised unwritten-accumulate -DCASE=1
// expect: uninitialised unwritten-accumulate -DCASE=2
// expect: uninitialised unwritten-accumulate -DCASE=3
#include "rules.h"

// The last int of `memory` may be stored to once the window is there.
static void count_in(int *memory, int count, int stores_last)
{
    MPI_Win_create(memory, count * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &win);
    if (stores_last)
        memory[count - 1] = 0;
    MPI_Win_fence(0, win);
    for (int at = 0; at < count; at++)
        UPDATE(&one, MPI_SUM, 1 - rank, at); // <- here
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

static void count_in_locals(int parameter, int broken)
{
    int array[3], scalar, varying[size];
    // The heap's pattern is a value like any other.
    memset(array, 0xa5, sizeof array - (broken == 0 ? sizeof(int) : 0));
    count_in(array, 3, 0);
    count_in(&scalar, 1, broken != 1);
    if (broken != 2)
        varying[0] = 0;
    count_in(varying, size, 1);
    count_in(&parameter, 1, 0);
    if (broken == 3) {
        int inner[2];
        count_in(inner, 2, 1);
    }
}

static int copy_of(int value)
{
    int copy;
    memcpy(&copy, &value, sizeof copy);
    return copy;
}

static void test(void)
{
    // A busy function does not keep the locals of others from being watched.
    for (int call = 0; call < 300; call++)
        assert(copy_of(call) == call);
    count_in_locals(0, -1);
    count_in_locals(0, FIXED ? -1 : CASE);
}
