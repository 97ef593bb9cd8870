#include "scratch.h"

#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* How this host's folders begin. In a shared folder, a lock may hold for one host alone. */
static const char *own_name(void) {
    static char name[96];
    char host[65] = "";
    gethostname(host, sizeof host - 1);
    snprintf(name, sizeof name, "belay-routed-%s~", host);
    return name;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

/* Frees the path. */
static void *remove_tree(void *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(path);
    return NULL;
}

/* A live process holds a lock on its folder. Those of this user's killed ones would fill the node's memory. */
static void remove_orphans(const char *base) {
    DIR *folder = opendir(base);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat status;
        int orphan = strncmp(entry->d_name, own_name(), strlen(own_name()))
                         ? -1
                         : openat(dirfd(folder), entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (orphan >= 0 && !fstat(orphan, &status) && status.st_uid == geteuid() && !flock(orphan, LOCK_EX | LOCK_NB))
            remove_tree(formatted("%s/%s", base, entry->d_name));
        if (orphan >= 0)
            close(orphan);
    }
    if (folder)
        closedir(folder);
}

/* It gets its name once it is locked. */
static bool create(struct scratch *scratch) {
    char *fresh = formatted("%s/.belay-XXXXXX", scratch->base);
    remove_orphans(scratch->base);
    if (path_make_parents(fresh) && mkdtemp(fresh) && (scratch->lock = open(fresh, O_RDONLY | O_CLOEXEC)) >= 0) {
        flock(scratch->lock, LOCK_EX);
        char *named = formatted("%s/%s%s", scratch->base, own_name(), strrchr(fresh, '-') + 1);
        if (rename(fresh, named))
            free(named);
        else
            scratch->path = named;
    }
    free(fresh);
    return scratch->path || complain("cannot make a folder in %s: %s", scratch->base, strerror(errno));
}

char *scratch_path(struct scratch *scratch, const char *name) {
    if (!scratch->path && !create(scratch))
        return NULL;
    char *path = formatted("%s/%u/%s", scratch->path, scratch->phase, name);
    if (path_make_parents(path))
        return path;
    free(path);
    return NULL;
}

static void await_sweep(struct scratch *scratch) {
    if (scratch->sweeping)
        pthread_join(scratch->sweeper, NULL);
    scratch->sweeping = false;
}

void scratch_end_phase(struct scratch *scratch) {
    if (!scratch->path)
        return;
    await_sweep(scratch);
    char *folder = formatted("%s/%u", scratch->path, scratch->phase++);
    /* The program's signals are for its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    scratch->sweeping = !pthread_create(&scratch->sweeper, NULL, remove_tree, folder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!scratch->sweeping)
        remove_tree(folder);
}

void scratch_close(struct scratch *scratch) {
    await_sweep(scratch);
    if (scratch->path) {
        remove_tree(scratch->path);
        close(scratch->lock);
    }
    free(scratch->base);
    *scratch = (struct scratch){0};
}
