// A matched probe claims a message. Only `MPI_Mrecv` or `MPI_Imrecv` receives it.
// ranks: 2
// expect: deadlock
// expect: verified -DFIXED
// expect: lifetime -DCASE=1
// expect: verified -DCASE=1 -DFIXED
// expect: race -DCASE=2
// expect: verified -DCASE=2 -DFIXED
// expect: race -DCASE=3
// expect: verified -DCASE=3 -DFIXED
// expect: verified -DCASE=4
#include "rules.h"

#define CLAIM(message) MPI_Mprobe(0, 1, WORLD, message, MPI_STATUS_IGNORE)
#define TAKE(into, message) MPI_Mrecv(into, 1, MPI_INT, message, MPI_STATUS_IGNORE)

static void send(void)
{
    int seen;
    if (CASE == 4) {
        MPI_Request first;
        MPI_Issend(&one, 1, MPI_INT, 1, 1, WORLD, &first);
        MPI_Ssend(&two, 1, MPI_INT, 1, 1, WORLD);
        TELL(1);
        WAIT(&first);
        return;
    }
    MPI_Request request;
    MPI_Isend(&one, 1, MPI_INT, 1, 2, WORLD, &request);
    if (CASE == 1) {
        static char room[MPI_BSEND_OVERHEAD + sizeof one];
        MPI_Buffer_attach(room, sizeof room);
        MPI_Bsend(&one, 1, MPI_INT, 1, 1, WORLD);
    } else {
        MPI_Ssend(&one, 1, MPI_INT, 1, 1, WORLD);
    }
    if (CASE == 0)
        TELL(1);
    if (CASE == 2) {
        GET(&seen, 1, 0);
        MPI_Win_flush(1, win);
    }
    WAIT(&request);
}

static void receive(void)
{
    int value = 0, other;
    MPI_Message message;
    MPI_Request request;
    CLAIM(&message);
    MPI_Recv(&other, 1, MPI_INT, 0, CASE == 4 ? 1 : 2, WORLD, MPI_STATUS_IGNORE);
    switch (CASE) {
    case 0:
        if (!FIXED) HEAR(0);
        TAKE(&value, &message);
        if (FIXED) HEAR(0);
        break;
    case 1:
        if (!FIXED) return;
        TAKE(&value, &message);
        break;
    case 2:
        if (FIXED) mem[0] = 7;
        TAKE(&value, &message);
        if (!FIXED) mem[0] = 7;
        break;
    case 3:
        MPI_Imrecv(&value, 1, MPI_INT, &message, &request);
        if (!FIXED) LOAD(value);
        WAIT(&request);
        break;
    case 4:
        // The later message has been received, and the claimed one still waits.
        assert(other == 2);
        HEAR(0);
        TAKE(&value, &message);
    }
    assert(value == 1);
}

static void test(void)
{
    open_window();
    MPI_Win_lock_all(0, win);
    (rank == 0 ? send : receive)();
    MPI_Win_unlock_all(win);
}
