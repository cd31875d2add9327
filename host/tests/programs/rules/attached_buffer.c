// An attached buffer must be alive, have room for each message's overhead, and be empty to detach.
// ranks: 2
// expect: deadlock
// expect: argument -DCASE=1
// expect: lifetime -DCASE=2
// expect: verified -DFIXED
#include "rules.h"

static void test(void)
{
    int bytes = sizeof one + (CASE == 1 ? 8 : MPI_BSEND_OVERHEAD), value;
    void *room = malloc(bytes);
    MPI_Buffer_attach(room, bytes);
    MPI_Bsend(&one, 1, MPI_INT, 1 - rank, 0, WORLD);
    if (CASE == 2)
        free(room);
    if (FIXED)
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&room, &bytes);
    if (!FIXED)
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    free(room);
}
