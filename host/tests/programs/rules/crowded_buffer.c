// Many pending calls read one buffer. A store races with whichever of them is not complete.
// ranks: 2
// expect: race
// expect: race -DCASE=31
// expect: race -DCASE=32
// expect: race -DCASE=63
// expect: race -DCASE=99
// expect: verified -DFIXED
#include "rules.h"

enum { CALLS = 100 };

static void test(void)
{
    static int value;
    MPI_Request requests[CALLS];
    open_window();
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < CALLS; i++)
        MPI_Raccumulate(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win, &requests[i]); // <- here
    for (int i = 0; i < CALLS; i++)
        if (FIXED || i != CASE)
            WAIT(&requests[i]);
    value = 0; // <- here
    WAIT(&requests[CASE]);
    MPI_Win_unlock_all(win);
}
