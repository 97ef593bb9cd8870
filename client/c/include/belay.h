/*
 * libbelay: checkpoint and restart for one rank of a parallel job.
 *
 *     belay_attach(NULL, -1, -1, &b);
 *     belay_protect(b, "grid", grid, bytes);
 *     if (belay_restore(b, &step) == BELAY_FRESH) initialise(grid);
 *     for (; step < steps; step++) {
 *         if (belay_safepoint(b, step) == BELAY_STOP) exit(BELAY_EXIT_STOPPED);
 *         advance(grid);
 *     }
 *     belay_detach(b);
 *
 * Every call returns a result of zero or more, or a negative error with a sentence in belay_error().
 * One thread at a time may use a handle, but any number may each create, write and close streams of their own. A handle
 * does not carry over into a forked child.
 */
#ifndef BELAY_H
#define BELAY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct belay belay_t;
typedef struct belay_stream belay_stream_t;

/* Results. */
enum {
    BELAY_OK = 0,
    BELAY_FRESH = 1,       /* there is no checkpoint: set up the state yourself */
    BELAY_STOP = 2,        /* the state is saved: exit with BELAY_EXIT_STOPPED */
    BELAY_RESTART = 3,     /* the job rolls back: call belay_restore and go on from there */
    BELAY_INTERRUPTED = 4, /* nothing was sent or received: call belay_safepoint, then try again */
    BELAY_TIMEOUT = 5,     /* no message came in time, or the checkpoint has not got that far yet */
    BELAY_DUE = 6          /* a checkpoint is wanted at this step: write the streams, and call belay_checkpoint */
};

/* Errors. */
enum {
    BELAY_E_INVALID = -1,     /* a bad argument, or a call out of order */
    BELAY_E_UNREACHABLE = -2, /* no agent, coordinator or store answered in time, or the other rank has finished */
    BELAY_E_REFUSED = -3,     /* a bad token, a rank that is taken, another launch or rank count */
    BELAY_E_MISMATCH = -4,    /* the checkpoint does not fit the protected regions or the rank count */
    BELAY_E_LOST = -5,        /* the job has checkpoints, but no tier has whole what was asked for */
    BELAY_E_FAILED = -6,      /* the checkpoint that was waited for failed; the job may run on */
    BELAY_E_ENDED = -7,       /* this run of the job is over, say because another rank died: exit */
    BELAY_E_TOO_SMALL = -8,   /* the message is larger than the buffer, and stays queued */
    BELAY_E_SYSTEM = -9,      /* a system call failed, or memory ran out */
    BELAY_E_NOT_FOUND = -10   /* there is no such job, epoch, saved rank or object */
};

/* Levels for belay_wait. */
enum {
    BELAY_COMMITTED = 1, /* survives the loss of any one failure domain */
    BELAY_DURABLE = 2    /* in the store and fsynced */
};

/* Flags for belay_attach_with. */
enum {
    BELAY_FREE = 1, /* ranks talk only over VCs, so each may capture at its own next safe point */
    BELAY_SPARE = 2 /* wait to be given the rank of a process that migrates, as BELAY_SPARE=1 makes any attach do */
};

/* Kinds of object. A link's content is its target, and a folder has none. */
enum { BELAY_REGION = 1, BELAY_STREAM = 3, BELAY_FILE = 4, BELAY_FOLDER = 5, BELAY_LINK = 6 };

typedef struct {
    const char *name;
    uint64_t bytes;
    int kind;
    unsigned mode;    /* of a file, folder or link: its permission bits */
    int64_t modified; /* and its time, in nanoseconds since 1970 */
} belay_object_t;

typedef struct {
    int64_t epoch;
    int64_t step; /* in a free job, the lowest of any rank */
    int ranks;
} belay_saved_t;

#define BELAY_NEWEST       0
#define BELAY_ANY          (-1)
#define BELAY_FOREVER      (-1)
#define BELAY_EXIT_STOPPED 75

/*
 * Joins a job through this node's agent. A null job is read from BELAY_JOB; a negative rank or count from
 * BELAY_RANK and BELAY_RANKS, or from what MPI, Slurm or torchrun put in the environment.
 */
int belay_attach(const char *job, int rank, int ranks, belay_t **out);
int belay_attach_with(const char *job, int rank, int ranks, unsigned flags, belay_t **out);

int belay_rank(const belay_t *);
int belay_ranks(const belay_t *);

/* Makes a region part of every checkpoint. Call it again with the same name, cheaply, to move or resize it. */
int belay_protect(belay_t *, const char *name, void *address, size_t bytes);

/* The same for a buffer that is swapped or reallocated: *address and *bytes are read at each capture and restore. */
int belay_protect_ref(belay_t *, const char *name, void *const *address, const size_t *bytes);

/* Leaves a region out of later checkpoints. */
int belay_unprotect(belay_t *, const char *name);

/*
 * Fills the protected regions from the job's checkpoint and sets *step, which may be null, to the step at which it
 * was taken. Returns once every rank has verified the same epoch. With no checkpoint it returns BELAY_FRESH, sets
 * *step to 0 and leaves the regions alone.
 */
int belay_restore(belay_t *, int64_t *step);

/* Says that the protected state is whole at this step (0 or more). Returns BELAY_OK, BELAY_STOP or BELAY_RESTART. */
int belay_safepoint(belay_t *, int64_t step);

/*
 * A safe point that takes a checkpoint; every rank calls it, equally often. Returns as belay_safepoint does, once
 * the rank may change its memory again. Whether the checkpoint succeeded is for belay_wait to say.
 */
int belay_checkpoint(belay_t *, int64_t step);

/*
 * A safe point for a rank whose state must first be written as streams. Where belay_safepoint would capture, this
 * returns BELAY_DUE. The rank's next belay_checkpoint, at the same step, then answers the request; it is not one of
 * those that every rank must call. So a rank that means to checkpoint at this step in any case does not ask.
 */
int belay_due(belay_t *, int64_t step);

/*
 * Begins an object of any length. Once closed, it is part of this rank's next belay_checkpoint, and of that one alone.
 * If Belay cannot take the bytes, that checkpoint fails, and not the writing.
 */
int belay_create(belay_t *, const char *name, belay_stream_t **out);

/* The same for a file, folder or link, which 'belay get' makes again as such. The object's bytes are not looked at. */
int belay_create_with(belay_t *, const belay_object_t *, belay_stream_t **out);

int belay_write(belay_stream_t *, const void *data, size_t bytes);

/* Frees the stream, whatever it returns. */
int belay_close(belay_stream_t *);

/* Frees a stream that could not be written to its end. The next belay_checkpoint then fails, and names it. */
int belay_abandon(belay_stream_t *);

/* Drops the streams that were closed since the last checkpoint. */
int belay_discard(belay_t *);

/* Makes this rank's next belay_checkpoint fail for all ranks, with this cause. */
int belay_veto(belay_t *, const char *why);

/* Has memory made ready for this many bytes of streams, so that their first checkpoint is as quick as later ones. */
int belay_expect(belay_t *, uint64_t bytes);

/*
 * Opens a checkpoint for reading, without joining its job. The epoch is a number or BELAY_NEWEST. It is kept until
 * belay_detach, and the handle serves only the four calls below.
 */
int belay_open(const char *job, int64_t epoch, belay_t **out);

/*
 * These read the objects of any saved rank, with or without a restore. For an attached rank they read the checkpoint
 * that the job resumes from, and later its newest; between two safe points, always the same one. If the job has none
 * they return BELAY_FRESH.
 */
int belay_saved(belay_t *, belay_saved_t *out);

/* The list is valid until the next call with this handle, other than a belay_size or belay_read of the same rank. */
int belay_list(belay_t *, int rank, const belay_object_t **objects, size_t *count);

int belay_size(belay_t *, int rank, const char *name, uint64_t *bytes);

/* Gives all the bytes, checked, or an error. Reading in the order of the list is fastest, in pieces of any size. */
int belay_read(belay_t *, int rank, const char *name, uint64_t offset, void *buffer, size_t bytes);

/* The checkpoints that the job can resume from, newest first. The list is valid until this is called again. */
int belay_history(belay_t *, const belay_saved_t **checkpoints, size_t *count);

/* Has the four calls above read one of those, or BELAY_NEWEST again, until the next safe point. */
int belay_select(belay_t *, int64_t epoch);

/* Says that a checkpoint is unfit to resume from. It is passed over, until an operator restarts the job from it. */
int belay_reject(belay_t *, int64_t epoch);
int belay_delete(belay_t *, int64_t epoch);

/* Changes the job's "interval", "timeout", "keep" or "replicas", as 'belay set' does. */
int belay_configure(belay_t *, const char *setting, const char *value);

/*
 * Asks for a checkpoint of the whole job, as an operator would, and returns at once. With BELAY_STOP the ranks' safe
 * points return that once it is durable; with BELAY_OK they run on. One rank's request is enough, and those of several
 * share an epoch. It may be called from a signal handler or any thread until belay_detach, so it sets no belay_error.
 */
int belay_request(belay_t *, int then);

/* Waits until this rank's last checkpoint is BELAY_COMMITTED or BELAY_DURABLE. */
int belay_wait(belay_t *, int level);

/* The same without waiting: BELAY_TIMEOUT means not yet. */
int belay_test(belay_t *, int level);

/*
 * Sends a message over the VC to a rank: once, and in order. Blocks while the VC has no credit. Returns BELAY_OK,
 * BELAY_RESTART, or in a free job BELAY_INTERRUPTED.
 */
int belay_send(belay_t *, int to, const void *data, size_t bytes);

/*
 * Takes the next message from rank *from, or with BELAY_ANY from any rank, and sets *from and *bytes. Waits for up
 * to timeout_ms, or BELAY_FOREVER. Returns as belay_send does, or BELAY_TIMEOUT. BELAY_E_TOO_SMALL sets *from and
 * *bytes too.
 */
int belay_recv(belay_t *, int *from, void *buffer, size_t capacity, size_t *bytes, int timeout_ms);

/* Leaves the job as a finished rank and frees the handle, whose streams must be closed. exit(0) does the same; any
 * other end is a death. */
int belay_detach(belay_t *);

/* What went wrong in this thread's last failed call. */
const char *belay_error(void);

#ifdef __cplusplus
}
#endif

#endif
