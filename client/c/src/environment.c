#include "environment.h"

#include "error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TOKEN_MAX = 1024, VARIABLE_MAX = 1024 };

static const char *const PREFIXES[] = {"BELAY_", "PMI_",          "PMIX_", "OMPI_COMM_WORLD_", "MV2_COMM_WORLD_",
                                       "SLURM_", "TORCHELASTIC_", "RANK=", "WORLD_SIZE=",      "JOB_COMPLETION_INDEX="};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *in_home(const char *file) {
    const char *home = variable("BELAY_HOME"), *user = variable("HOME");
    char *path;
    if (home)
        return asprintf(&path, "%s/%s", home, file) < 0 ? NULL : path;
    return !user || asprintf(&path, "%s/.local/state/belay/%s", user, file) < 0 ? NULL : path;
}

char *environment_socket(void) {
    const char *named = variable("BELAY_SOCKET");
    char *path = named ? strdup(named) : in_home("agent.sock");
    /* A relative path must still lead to the agent after the program has changed its directory. */
    if (path && *path != '/') {
        char *directory = get_current_dir_name(), *relative = path;
        if (!directory || asprintf(&path, "%s/%s", directory, relative) < 0)
            path = NULL;
        free(directory);
        free(relative);
    }
    if (!path)
        fail(BELAY_E_UNREACHABLE, "cannot tell where the agent is: set BELAY_HOME or BELAY_SOCKET");
    return path;
}

static void describe_token(struct frame *frame) {
    char stored[TOKEN_MAX + 1] = "";
    const char *token = variable("BELAY_TOKEN");
    char *path = token ? NULL : in_home("token");
    FILE *file = path ? fopen(path, "re") : NULL;
    if (file) {
        stored[fread(stored, 1, TOKEN_MAX, file)] = '\0';
        fclose(file);
    }
    free(path);
    frame_put_text(frame, token ? token : stored);
}

void environment_describe(struct frame *frame) {
    describe_token(frame);
    for (char **entry = environ; entry && *entry; entry++)
        for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++)
            if (!strncmp(*entry, PREFIXES[i], strlen(PREFIXES[i])) && strlen(*entry) <= VARIABLE_MAX)
                frame_put_text(frame, *entry);
}
