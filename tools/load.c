/* load SECONDS [THREADS]: mixed operations from every thread of every rank, each result checked.
 *
 * The work comes in phases. In one, each thread makes a communicator and a window, uses them in
 * every mode of synchronisation, and frees them. All threads also add to one window that lasts.
 * Rank 0 prints the job's memory, mappings and descriptors ten times. */
#include <dirent.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SLOTS = 20000, ROUNDS = 60, TOTALS = 100, MAX_THREADS = 64 };
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static int rank, ranks;
static long phase;
static MPI_Win totals;

struct lane {
    int thread;
    MPI_Comm parent, comm;
    MPI_Win win;
    long *local, *scratch, tickets;
    MPI_Aint *bases;
};

static void fail(const char *what, int line)
{
    fprintf(stderr, "rank %d, phase %ld, line %d: not %s\n", rank, phase, line, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static long pattern(int origin, int round, int index)
{
    return ((phase * ROUNDS + round) * ranks + origin) * SLOTS + index;
}

static void fill(long *slots, int count, int round)
{
    for (int i = 0; i < count; i++) slots[i] = pattern(rank, round, i);
}

static void expect_from(const long *slots, int count, int stride, int origin, int round)
{
    for (int i = 0; i < count; i++) EXPECT(slots[i * stride] == pattern(origin, round, i));
}

static void fenced_put(struct lane *lane, int round, int count, int to, int from)
{
    MPI_Datatype spread;
    int stride = 1 + round % 2;
    MPI_Type_vector(count, 1, stride, MPI_LONG, &spread);
    MPI_Type_commit(&spread);
    fill(lane->scratch, count, round);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, lane->win);
    MPI_Put(lane->scratch, count, MPI_LONG, to, lane->bases[to], 1, spread, lane->win);
    MPI_Type_free(&spread);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, lane->win);
    expect_from(lane->local, count, stride, from, round);
}

static void exposed_put(struct lane *lane, int round, int count, int to, int from)
{
    MPI_Group all, origin, target;
    MPI_Comm_group(lane->comm, &all);
    MPI_Group_incl(all, 1, &from, &origin);
    MPI_Group_incl(all, 1, &to, &target);
    fill(lane->scratch, count, round);
    MPI_Win_post(origin, 0, lane->win);
    MPI_Win_start(target, 0, lane->win);
    MPI_Put(lane->scratch, count, MPI_LONG, to, lane->bases[to], count, MPI_LONG, lane->win);
    MPI_Win_complete(lane->win);
    MPI_Win_wait(lane->win);
    expect_from(lane->local, count, 1, from, round);
    MPI_Group_free(&target);
    MPI_Group_free(&origin);
    MPI_Group_free(&all);
}

static void publish(struct lane *lane, int round, int count)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, lane->win);
    fill(lane->local, count, round);
    MPI_Win_unlock(rank, lane->win);
    MPI_Barrier(lane->comm);
}

static void get_all(struct lane *lane, int count, int target)
{
    MPI_Request request;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, lane->win);
    MPI_Rget(lane->scratch, count, MPI_LONG, target, lane->bases[target], count, MPI_LONG, lane->win,
             &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(target, lane->win);
}

static void locked_get(struct lane *lane, int round, int count, int to, int from)
{
    (void)from;
    publish(lane, round, count);
    get_all(lane, count, to);
    expect_from(lane->scratch, count, 1, to, round);
}

/* Every rank adds 1 to a slot under an exclusive lock, and then 1 by compare-and-swap. */
static void contended_counter(struct lane *lane, int round, int count, int to, int from)
{
    int host = round % ranks;
    MPI_Aint at = lane->bases[host];
    long seen, next, guess;
    (void)count, (void)to, (void)from;
    publish(lane, round, 1);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, host, 0, lane->win);
    MPI_Get(&seen, 1, MPI_LONG, host, at, 1, MPI_LONG, lane->win);
    MPI_Win_flush(host, lane->win);
    next = seen + 1;
    MPI_Put(&next, 1, MPI_LONG, host, at, 1, MPI_LONG, lane->win);
    MPI_Win_unlock(host, lane->win);
    MPI_Win_lock(MPI_LOCK_SHARED, host, 0, lane->win);
    do {
        guess = seen, next = seen + 1;
        MPI_Compare_and_swap(&next, &guess, &seen, MPI_LONG, host, at, lane->win);
        MPI_Win_flush(host, lane->win);
    } while (seen != guess);
    MPI_Win_unlock(host, lane->win);
    MPI_Barrier(lane->comm);
    get_all(lane, 1, host);
    EXPECT(lane->scratch[0] == pattern(host, round, 0) + 2 * ranks);
}

static void messages(struct lane *lane, int round, int count, int to, int from)
{
    long *inbox = lane->scratch + count;
    fill(lane->scratch, count, round);
    MPI_Sendrecv(lane->scratch, count, MPI_LONG, to, round, inbox, count, MPI_LONG, MPI_ANY_SOURCE,
                 round, lane->comm, MPI_STATUS_IGNORE);
    expect_from(inbox, count, 1, from, round);
    MPI_Allreduce(lane->scratch, inbox, count, MPI_LONG, MPI_MAX, lane->comm);
    expect_from(inbox, count, 1, ranks - 1, round);
}

/* The first total is also drawn from singly, so it grows twice as fast as the others. */
static void add_to_totals(struct lane *lane, int target)
{
    long ones[TOTALS], ticket;
    for (int i = 0; i < TOTALS; i++) ones[i] = 1;
    MPI_Accumulate(ones, TOTALS, MPI_LONG, target, 0, TOTALS, MPI_LONG, MPI_SUM, totals);
    MPI_Fetch_and_op(ones, &ticket, MPI_LONG, target, 0, MPI_SUM, totals);
    MPI_Win_flush(target, totals);
    EXPECT(ticket > 0);
    lane->tickets++;
}

static void *run_lane(void *argument)
{
    static void (*const modes[])(struct lane *, int, int, int, int) = {
        fenced_put, exposed_put, locked_get, contended_counter, messages};
    struct lane *lane = argument;
    unsigned seed = phase * MAX_THREADS + lane->thread;
    const MPI_Aint bytes = SLOTS * sizeof(long);
    MPI_Aint base = 0;
    long *own = malloc(bytes);
    int flavour = (phase + lane->thread) % 3;
    MPI_Comm_dup(lane->parent, &lane->comm);
    lane->local = own, lane->scratch = malloc(bytes), lane->bases = malloc(ranks * sizeof base);
    if (flavour == 0) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, lane->comm, &lane->local, &lane->win);
    } else if (flavour == 1) {
        MPI_Win_create(own, bytes, 1, MPI_INFO_NULL, lane->comm, &lane->win);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, lane->comm, &lane->win);
        MPI_Win_attach(lane->win, own, bytes);
        MPI_Get_address(own, &base);
    }
    MPI_Allgather(&base, 1, MPI_AINT, lane->bases, 1, MPI_AINT, lane->comm);
    for (int round = 0; round < ROUNDS; round++) {
        int mode = rand_r(&seed) % 5, shift = rand_r(&seed) % ranks, scale = rand_r(&seed) % 14;
        int count = 1 + (rand_r(&seed) % (SLOTS / 2) >> scale);
        int to = (rank + shift) % ranks, from = (rank + ranks - shift) % ranks;
        modes[mode](lane, round, count, to, from);
        add_to_totals(lane, to);
        MPI_Barrier(lane->comm);
    }
    if (flavour == 2) MPI_Win_detach(lane->win, own);
    MPI_Win_free(&lane->win);
    MPI_Comm_free(&lane->comm);
    free(own), free(lane->scratch), free(lane->bases);
    return NULL;
}

static void report(double seconds, long rounds)
{
    /* Private KiB, mappings and descriptors. */
    long mine[3] = {0}, all[3], shared = 0;
    char line[4096];
    FILE *file = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, file)) sscanf(line, "RssAnon: %ld", &mine[0]);
    file = freopen("/proc/self/maps", "r", file);
    while (fgets(line, sizeof line, file)) mine[1]++;
    fclose(file);
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        memset(line, 0, sizeof line);
        mine[2] += readlinkat(dirfd(folder), entry->d_name, line, sizeof line - 1) > 0;
        if (strstr(line, "memfd:") && !fstatat(dirfd(folder), entry->d_name, &status, 0))
            shared += status.st_blocks / 2;
    }
    closedir(folder);
    MPI_Reduce(mine, all, 3, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.0f s, %ld rounds: %ld KiB private, %ld KiB shared, %ld mappings, %ld descriptors\n",
               seconds, rounds, all[0], shared, all[1], all[2]);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? atof(argv[1]) : 0, elapsed;
    int threads = argc > 2 ? atoi(argv[2]) : 4, provided, reports = 0;
    long total[TOTALS] = {0};
    static struct lane lanes[MAX_THREADS];
    pthread_t ids[MAX_THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    EXPECT(provided == MPI_THREAD_MULTIPLE && threads > 0 && threads <= MAX_THREADS);
    MPI_Win_create(total, sizeof total, sizeof *total, MPI_INFO_NULL, MPI_COMM_WORLD, &totals);
    MPI_Win_lock_all(0, totals);
    for (int t = 0; t < threads; t++) {
        lanes[t].thread = t;
        MPI_Comm_dup(MPI_COMM_WORLD, &lanes[t].parent);
    }
    double began = MPI_Wtime();
    do {
        for (int t = 0; t < threads; t++) EXPECT(!pthread_create(&ids[t], NULL, run_lane, &lanes[t]));
        long added = 0;
        for (int t = 0; t < threads; t++) pthread_join(ids[t], NULL), added += lanes[t].tickets;
        /* Each round is a permutation of the ranks, so each gets as many adds as it has made. */
        MPI_Win_sync(totals);
        for (int i = 0; i < TOTALS; i++) EXPECT(total[i] == (i ? added : 2 * added));
        elapsed = MPI_Wtime() - began, phase++;
        MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        if (elapsed >= seconds * (reports + 1) / 10) report(elapsed, added * ranks), reports++;
    } while (elapsed < seconds);
    for (int t = 0; t < threads; t++) MPI_Comm_free(&lanes[t].parent);
    MPI_Win_unlock_all(totals);
    MPI_Win_free(&totals);
    MPI_Finalize();
}
