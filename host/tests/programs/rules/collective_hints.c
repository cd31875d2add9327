// Setting the hints of a window or a communicator is collective.
// ranks: 2
// expect: deadlock
// expect: verified -DFIXED
// expect: deadlock -DCASE=1
// expect: verified -DCASE=1 -DFIXED
#include "rules.h"

static void test(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    open_window();
    if (FIXED || rank == 0)
        CASE == 0 ? MPI_Win_set_info(win, info) : MPI_Comm_set_info(WORLD, info);
    MPI_Info_free(&info);
}
