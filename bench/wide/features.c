/* features NAME SIZE: one feature at a time, for `bench/wide.py`. */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define FEATURE(name) if (!strcmp(feature, #name))
#define EACH for (long i = 0; i < n; i++)
#define PUT(slot) MPI_Put(&one, 1, MPI_LONG, next, slot, 1, MPI_LONG, win)

static const char *feature;
static long n, slots, one = 1, *b;
static int rank, ranks, next, previous;
static MPI_Win win;

static void in_a_fence_epoch(void)
{
    FEATURE(scattered_puts) EACH PUT(2 * (i * 7919 % n));
    FEATURE(gets) EACH MPI_Get(&b[i], 1, MPI_LONG, next, i, 1, MPI_LONG, win);
    FEATURE(long_put) MPI_Put(b, slots, MPI_LONG, next, 0, slots, MPI_LONG, win);
    FEATURE(long_accumulate) MPI_Accumulate(b, slots, MPI_LONG, next, 0, slots, MPI_LONG, MPI_SUM, win);
    FEATURE(fences) EACH PUT(0), MPI_Win_fence(0, win);
    FEATURE(datatype_blocks) {
        MPI_Datatype type;
        int *places = malloc(n * sizeof *places);
        EACH places[i] = 2 * (i * 7919 % n);
        MPI_Type_create_indexed_block(n, 1, places, MPI_LONG, &type);
        MPI_Type_commit(&type);
        MPI_Put(b, n, MPI_LONG, next, 0, 1, type, win);
        MPI_Type_free(&type);
        free(places);
    }
}

static void in_epochs_of_their_own(void)
{
    MPI_Group all, origin, target;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &previous, &origin);
    MPI_Group_incl(all, 1, &next, &target);
    FEATURE(exposures) EACH {
        MPI_Win_post(origin, 0, win);
        MPI_Win_start(target, 0, win);
        PUT(0);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    }
    FEATURE(locks) EACH MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win), PUT(0), MPI_Win_unlock(next, win);
}

static void *put_own_slot(void *slot)
{
    PUT((long)slot);
    return NULL;
}

static void under_lock_all(void)
{
    FEATURE(flushes) EACH PUT(0), MPI_Win_flush(next, win);
    FEATURE(accumulates) EACH MPI_Accumulate(&one, 1, MPI_LONG, next, 0, 1, MPI_LONG, MPI_SUM, win);
    FEATURE(fetches) EACH {
        MPI_Fetch_and_op(&one, b, MPI_LONG, next, 0, MPI_SUM, win);
        MPI_Win_flush(next, win);
        assert(b[0] == i);
    }
    FEATURE(requests) {
        MPI_Request *requests = malloc(n * sizeof *requests);
        EACH MPI_Rget(&b[i], 1, MPI_LONG, next, i, 1, MPI_LONG, win, &requests[i]);
        MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
        free(requests);
    }
    FEATURE(threads) {
        pthread_t *ids = malloc(n * sizeof *ids);
        EACH pthread_create(&ids[i], NULL, put_own_slot, (void *)i);
        EACH pthread_join(ids[i], NULL);
        free(ids);
    }
    FEATURE(teams) EACH {
#pragma omp parallel for num_threads(2)
        for (int t = 0; t < 2; t++) PUT(t);
        MPI_Win_flush(next, win);
    }
}

static void messages(void)
{
    FEATURE(round_trips) EACH {
        if (rank == 0) MPI_Send(&one, 1, MPI_LONG, 1, 0, WORLD);
        MPI_Recv(b, 1, MPI_LONG, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Send(&one, 1, MPI_LONG, 0, 0, WORLD);
    }
    FEATURE(queued_messages) EACH {
        if (rank == 0) MPI_Send(&one, 1, MPI_LONG, 1, i % 30000, WORLD);
        if (rank == 1) MPI_Recv(b, 1, MPI_LONG, 0, i % 30000, WORLD, MPI_STATUS_IGNORE);
    }
    FEATURE(open_messages) {
        MPI_Request *requests = malloc(2 * n * sizeof *requests);
        EACH MPI_Irecv(&b[i], 1, MPI_LONG, previous, i % 30000, WORLD, &requests[i]);
        EACH MPI_Isend(&one, 1, MPI_LONG, next, i % 30000, WORLD, &requests[n + i]);
        MPI_Waitall(2 * n, requests, MPI_STATUSES_IGNORE);
        free(requests);
    }
    FEATURE(barriers) EACH MPI_Barrier(WORLD);
    FEATURE(reductions) EACH MPI_Allreduce(&one, b, 1, MPI_LONG, MPI_SUM, WORLD);
}

static void objects(void)
{
    long *base;
    MPI_Win other;
    MPI_Comm comm;
    FEATURE(open_windows) {
        MPI_Win *many = malloc(n * sizeof *many);
        EACH MPI_Win_allocate(8, 8, MPI_INFO_NULL, WORLD, &base, &many[i]);
        EACH MPI_Win_free(&many[i]);
        free(many);
    }
    FEATURE(brief_windows) EACH MPI_Win_create(b, 8, 8, MPI_INFO_NULL, WORLD, &other), MPI_Win_free(&other);
    FEATURE(communicators) EACH MPI_Comm_dup(WORLD, &comm), MPI_Barrier(comm), MPI_Comm_free(&comm);
    FEATURE(regions) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &other);
        EACH MPI_Win_attach(other, &b[2 * i], 8);
        EACH MPI_Win_detach(other, &b[2 * i]);
        MPI_Win_free(&other);
    }
}

static void without_mpi(long *local)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    FEATURE(window_stores) EACH local[2 * (i * 7919 % n)] = i;
    FEATURE(mutexes) EACH pthread_mutex_lock(&mutex), b[0]++, pthread_mutex_unlock(&mutex);
    FEATURE(printed_lines) EACH printf("line %ld\n", i);
    FEATURE(heap_blocks) {
        EACH b[i] = (long)calloc(1, 1 + i % 200);
        EACH free((void *)b[i * 7919 % n]);
    }
}

int main(int argc, char **argv)
{
    long *local;
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    feature = argv[1], n = atol(argv[2]), slots = (strncmp(feature, "long", 4) ? 2 : 100) * n + 2;
    next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    b = calloc(slots, sizeof *b);
    MPI_Win_allocate(slots * sizeof *b, sizeof *b, MPI_INFO_NULL, WORLD, &local, &win);
    memset(local, 0, slots * sizeof *b);
    without_mpi(local);
    MPI_Win_fence(0, win);
    in_a_fence_epoch();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Barrier(WORLD);
    in_epochs_of_their_own();
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, win);
    under_lock_all();
    MPI_Win_unlock_all(win);
    messages();
    objects();
    MPI_Win_free(&win);
    MPI_Finalize();
}
