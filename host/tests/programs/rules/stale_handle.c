// The handle of a freed window or communicator does not come to name the next one.
// ranks: 2
// expect: argument
// expect: verified -DFIXED
// expect: argument -DCASE=1
// expect: verified -DCASE=1 -DFIXED
#include "rules.h"

static void test(void)
{
    MPI_Comm comm, old_comm;
    open_window();
    MPI_Comm_dup(WORLD, &comm);
    MPI_Win old_win = win;
    old_comm = comm;
    MPI_Win_free(&win);
    MPI_Comm_free(&comm);
    open_window();
    MPI_Comm_dup(WORLD, &comm);
    if (CASE == 0)
        MPI_Win_fence(0, FIXED ? win : old_win);
    else
        MPI_Barrier(FIXED ? comm : old_comm);
    MPI_Comm_free(&comm);
}
