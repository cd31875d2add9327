// A fetch's result does not show that its own update has reached the target's memory. One that
// changes nothing is over with its result, and so is any towards other accumulates.
// ranks: 2
// expect: race window-access
// expect: race window-access -DCASE=1
// expect: verified -DCASE=2
#include "rules.h"

static void test(void)
{
    int old;
    MPI_Request request;
    open_window();
    MPI_Win_lock_all(0, win);
    if (rank == 0 && CASE == 1) {
        MPI_Rget_accumulate(&one, 1, MPI_INT, &old, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, win, &request);
        WAIT(&request);
    } else if (rank == 0) {
        FETCH(&one, &old, MPI_SUM, 1, 0); // <- here
        MPI_Win_flush_local(1, win);
        SWAP(&one, &two, &old, 1, 1);
        MPI_Win_flush_local(1, win);
    }
    if (FIXED)
        MPI_Win_flush(1, win);
    BARRIER();
    if (rank == 1 && CASE == 2) {
        UPDATE(&two, MPI_PROD, 1, 0);
        mem[1] = 1;
    } else if (rank == 1) {
        LOAD(mem[0]); // <- here
    }
    MPI_Win_unlock_all(win);
}
