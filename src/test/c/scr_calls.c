/* Each call of scr.h, with two ranks. Its phases run in order. */
#include "checks.h"

#include <scr.h>

#define OK(call)    IS(call, SCR_SUCCESS)
#define FAILS(call) IS((call) != SCR_SUCCESS, 1)

static char name[SCR_MAX_FILENAME], routed[SCR_MAX_FILENAME];

static const char *own_file(const char *dataset) {
    static char path[SCR_MAX_FILENAME + 32];
    snprintf(path, sizeof path, "%s/rank %d.txt", dataset, rank);
    return path;
}

static int output(const char *dataset, int flags, int number, int valid) {
    OK(SCR_Start_output(dataset, flags));
    OK(SCR_Route_file(own_file(dataset), routed));
    IS(write_number(routed, number + rank), 1);
    return SCR_Complete_output(valid);
}

static int restart(const char *dataset, int number, int valid) {
    int have;
    OK(SCR_Have_restart(&have, name));
    IS(have && !strcmp(name, dataset), 1);
    OK(SCR_Start_restart(NULL));
    FAILS(SCR_Route_file("never/written", routed));
    OK(SCR_Route_file(own_file(dataset), routed));
    IS(read_number(routed), number + rank);
    return SCR_Complete_restart(valid);
}

static void setting_is(const char *key, const char *expected) {
    char *value = (char *)SCR_Config(key);
    IS(value && expected ? !strcmp(value, expected) : value == expected, 1);
    free(value);
}

static void save(void) {
    int flag;
    setenv("WHERE", "here", 1);
    SCR_Configf("SCR_CHECKPOINT_INTERVAL = %d", 2);
    SCR_Config("SCR_JOB_NAME=${WHERE}=$WHERE");
    SCR_Config("CKPT=0 TYPE = SINGLE INTERVAL=1");
    SCR_Config("SCR_PREFIX_SIZE=1");
    setting_is("SCR_JOB_NAME", "here=here");
    setting_is("CKPT=0 TYPE", "SINGLE");
    setting_is("SCR_PREFIX_SIZE", "9"); /* .scrconf comes before the program */
    SCR_Config("CKPT=");
    setting_is("CKPT=0 TYPE", NULL);

    OK(SCR_Init());
    IS(strcmp(SCR_Get_version(), SCR_VERSION), 0);
    OK(SCR_Have_restart(&flag, NULL));
    IS(flag, 0);
    OK(SCR_Route_file("as/it/is", routed));
    IS(strcmp(routed, "as/it/is"), 0);
    for (int call = 1; call <= 4; call++) {
        OK(SCR_Need_checkpoint(&flag));
        IS(flag, call % 2 == 0);
    }
    OK(SCR_Should_exit(&flag));
    IS(flag, 0);

    const char *datasets[] = {"one", "two", "three", "four", "five"};
    for (int i = 0; i < 5; i++) {
        OK(output(datasets[i], SCR_FLAG_CHECKPOINT, 10 * (i + 1), 1));
        /* Behind a slow store Belay would skip to the newest. */
        OK(SCR_Finalize());
        OK(SCR_Init());
    }
    FAILS(output("invalid", SCR_FLAG_CHECKPOINT, 0, rank != 1));
    OK(output("plot", SCR_FLAG_OUTPUT, 70, 1));
    IS(read_number(own_file("plot")), 70 + rank);
    hang();
}

static void recover(void) {
    int flag;
    OK(SCR_Init());
    FAILS(restart("five", 50, rank != 1));
    OK(restart("four", 40, 1));
    OK(SCR_Have_restart(&flag, NULL));
    IS(flag, 0);
    OK(SCR_Finalize());
}

static void manage(void) {
    OK(SCR_Init());
    OK(restart("four", 40, 1));
    OK(SCR_Delete("four"));
    IS(access("four", F_OK), -1);
    OK(output("kept", SCR_FLAG_OUTPUT, 80, 1));
    OK(SCR_Drop("kept"));
    OK(SCR_Delete("kept"));
    IS(read_number(own_file("kept")), 80 + rank);
    OK(SCR_Finalize());

    OK(SCR_Init());
    OK(restart("three", 30, 1));
    FAILS(SCR_Current("four"));
    OK(SCR_Current("one"));
    OK(restart("one", 10, 1));
    OK(SCR_Start_checkpoint());
    OK(SCR_Route_file("shared", routed));
    IS(write_number(routed, 1), 1);
    IS(SCR_Complete_checkpoint(1) == SCR_SUCCESS, atoi(getenv("SCR_CACHE_BYPASS")));
    OK(SCR_Finalize());
}

static void loop(void) {
    int needed, should = 0;
    OK(SCR_Init());
    for (int count = 0; !should; usleep(2000)) {
        OK(SCR_Need_checkpoint(&needed));
        if (needed)
            OK(output("asked", SCR_FLAG_CHECKPOINT, ++count, 1));
        OK(SCR_Should_exit(&should));
    }
    OK(SCR_Finalize());
}

int main(int argc, char **argv) {
    static const struct phase PHASES[] = {{"save", save}, {"recover", recover}, {"manage", manage}, {"loop", loop}};
    return run_phase(argc, argv, PHASES);
}
