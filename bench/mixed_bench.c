/* mixed_bench: one-sided operations away from rma_bench's path, for any number of ranks from two.
 *
 *   mpirun -n RANKS ./mixed_bench [FILTER]
 *
 * Sizes are odd, buffers are misaligned, every rank is an origin and a target at once, and the
 * targets read what arrives. Rows and the filter are as in rma_bench. A row is the median over
 * batches of the time for one round, from the first rank's start to the last one's end. So ranks
 * that share a core are timed alike whether they run in turns or one after the other.
 */
#define _POSIX_C_SOURCE 200809L
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define BATCH_S 0.004
#define CASE_S 0.15
#define CHECK(c) ((c) ? (void)0 : fail("wrong data: " #c))

enum { HALF = 1 << 18, SIZE = 2 * HALF, SKEW = 3, BATCHES = 7, WATCHDOG_S = 6 };
enum { ALLOCATE, CREATE, KINDS };
static const char *const kind_name[] = {"allocate", "create"};

static int rank, ranks, next, bytes;
static char label[96];
static unsigned char *own, *source, *sink;
static long done;
static MPI_Win win;

static void fail(const char *why)
{
    fprintf(stderr, "rank %d: %s: %s\n", rank, label, why);
    MPI_Abort(WORLD, 1);
}

static unsigned char pattern(int index)
{
    return (unsigned char)(index % 251 + 1);
}

static void odd_put(long round)
{
    source[1] = (unsigned char)round;
    MPI_Put(source + 1, bytes, MPI_BYTE, next, SKEW, bytes, MPI_BYTE, win);
    MPI_Win_flush(next, win);
}

static void check_put(void)
{
    CHECK(own[SKEW - 1] == 0 && own[SKEW] == (unsigned char)done && own[SKEW + bytes] == 0);
    CHECK(!memcmp(own + SKEW + 1, source + 2, (size_t)bytes - 1));
}

static void odd_get(long round)
{
    (void)round;
    sink[bytes] = 0;
    MPI_Get(sink + 1, bytes, MPI_BYTE, next, HALF + SKEW, bytes, MPI_BYTE, win);
    MPI_Win_flush(next, win);
    CHECK(sink[bytes] == pattern(SKEW + bytes - 1));
}

static void odd_acc(long round)
{
    (void)round;
    MPI_Accumulate(source + 4, bytes / 4, MPI_UNSIGNED, next, 4, bytes / 4, MPI_UNSIGNED, MPI_SUM, win);
    MPI_Win_flush(next, win);
}

static void check_acc(void)
{
    for (int k = 1; k <= bytes / 4; k++)
        CHECK(((unsigned *)own)[k] == (unsigned)done * ((unsigned *)source)[k]);
}

/* Every rank draws from one counter. */
static void counter(long round)
{
    int one = 1, drawn;
    MPI_Fetch_and_op(&one, &drawn, MPI_INT, 0, 4, MPI_SUM, win);
    MPI_Win_flush(0, win);
    CHECK(drawn >= round - 1);
}

static void check_counter(void)
{
    CHECK(rank > 0 || ((int *)own)[1] == done * ranks);
}

/* Sixteen puts a flush, of which no two are neighbours. */
static void scatter(long round)
{
    (void)round;
    for (int k = 0; k < 16; k++)
        MPI_Put(source + k, bytes, MPI_BYTE, next, SKEW + 1001 * k, bytes, MPI_BYTE, win);
    MPI_Win_flush(next, win);
}

static void check_scatter(void)
{
    for (int k = 0; k < 16; k++)
        CHECK(!memcmp(own + SKEW + 1001 * k, source + k, (size_t)bytes));
}

static void locked_put(long round)
{
    source[1] = (unsigned char)round;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Put(source + 1, bytes, MPI_BYTE, next, SKEW, bytes, MPI_BYTE, win);
    MPI_Win_unlock(next, win);
}

/* The target reads every byte. The halves alternate, so the next put cannot race with that. */
static void halo(long round)
{
    int place = (int)(round & 1) * HALF + SKEW;
    source[1] = (unsigned char)round;
    MPI_Put(source + 1, bytes, MPI_BYTE, next, place, bytes, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    CHECK(!memcmp(own + place, source + 1, (size_t)bytes));
}

enum epoch { NO_EPOCH, LOCK_ALL, FENCE };
static const struct benchmark {
    const char *name;
    void (*round)(long), (*check)(void);
    enum epoch epoch;
    int sizes[3];
} benchmarks[] = {
    {"odd_put", odd_put, check_put, LOCK_ALL, {3, 1001, 70001}},
    {"odd_get", odd_get, NULL, LOCK_ALL, {13, 1001, 70001}},
    {"odd_acc", odd_acc, check_acc, LOCK_ALL, {12, 4004}},
    {"counter", counter, check_counter, LOCK_ALL, {4}},
    {"scatter", scatter, check_scatter, LOCK_ALL, {24}},
    {"locked_put", locked_put, check_put, NO_EPOCH, {100}},
    {"halo", halo, NULL, FENCE, {100, 5001, 200001}},
};

/* MPI_Wtime may have another origin in each rank. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double batch(const struct benchmark *benchmark, long rounds)
{
    double ends[2] = {-now()};
    while (rounds--)
        benchmark->round(++done);
    ends[1] = now();
    MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_DOUBLE, MPI_MAX, WORLD);
    return ends[0] + ends[1];
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median_ns(const struct benchmark *benchmark)
{
    double times[BATCHES], spent = 0;
    long rounds = 1;
    int count = 0;
    batch(benchmark, 1);
    while ((times[0] = batch(benchmark, rounds)) < BATCH_S)
        rounds *= times[0] < BATCH_S / 64 ? 32 : 3;
    while (count < BATCHES && (count < 3 || spent < CASE_S))
        spent += times[count++] = batch(benchmark, rounds);
    qsort(times, (size_t)count, sizeof *times, ascending);
    return 1e9 * times[count / 2] / (double)rounds;
}

static void run(const struct benchmark *benchmark, int kind)
{
    alarm(WATCHDOG_S);
    if (kind == ALLOCATE)
        MPI_Win_allocate(SIZE, 1, MPI_INFO_NULL, WORLD, &own, &win);
    else
        MPI_Win_create(own = malloc(SIZE), SIZE, 1, MPI_INFO_NULL, WORLD, &win);
    for (int k = 0; k < HALF; k++)
        source[k] = pattern(k);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    memset(own, 0, HALF);
    memcpy(own + HALF, source, HALF);
    MPI_Win_unlock(rank, win);
    MPI_Barrier(WORLD);

    done = 0;
    if (benchmark->epoch == LOCK_ALL)
        MPI_Win_lock_all(0, win);
    if (benchmark->epoch == FENCE)
        MPI_Win_fence(0, win);
    double ns = median_ns(benchmark);
    if (benchmark->epoch == LOCK_ALL)
        MPI_Win_unlock_all(win);
    if (benchmark->epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    if (benchmark->check)
        benchmark->check();
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
    if (kind == CREATE)
        free(own);
    if (rank == 0)
        printf("%s\t%s\t%d\t%.1f\n", benchmark->name, kind_name[kind], bytes, ns);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    next = (rank + 1) % ranks;
    source = malloc(HALF), sink = malloc(HALF);
    for (size_t b = 0; b < sizeof benchmarks / sizeof *benchmarks; b++)
        for (int kind = 0; kind < KINDS; kind++)
            for (int s = 0; s < 3 && (bytes = benchmarks[b].sizes[s]); s++) {
                snprintf(label, sizeof label, "%s/%s/%d", benchmarks[b].name, kind_name[kind], bytes);
                if (argc < 2 || strstr(label, argv[1]))
                    run(&benchmarks[b], kind);
            }
    free(source), free(sink);
    MPI_Finalize();
    return 0;
}
