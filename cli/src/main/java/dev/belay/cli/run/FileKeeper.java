package dev.belay.cli.run;

import dev.belay.cli.files.Snapshots;
import dev.belay.client.Checkpoint;
import dev.belay.client.Entry;
import dev.belay.client.Rank;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Saves each set of restart files that the program completes. */
public final class FileKeeper implements Keeper {
    private static final int DISCARDS_TO_TELL = 5;

    private final Workspace workspace;
    private final List<List<String>> sets;
    private final @Nullable String resume;
    private final @Nullable Integer prompt;

    private List<String> command;
    private @Nullable SetWatch watch;
    private volatile @Nullable Spawned program;
    private long lastTried;
    private boolean prompted;
    private int discards;

    /**
     * @param resume a shell command to run after a restore, in which {@code {}} is the set's first file
     * @param prompt the signal that makes the program write a set
     */
    public FileKeeper(
            Workspace workspace,
            List<List<String>> sets,
            List<String> command,
            @Nullable String resume,
            @Nullable Integer prompt) {
        this.workspace = workspace;
        this.sets = sets;
        this.command = command;
        this.resume = resume;
        this.prompt = prompt;
    }

    @Override
    public void restore(Checkpoint saved) throws IOException {
        List<String> names = saved.list(0).stream().map(Entry::name).toList();
        if (names.isEmpty() || names.getFirst().startsWith(Workspace.OWN)) {
            throw new IOException(
                    "Epoch " + saved.epoch() + " has no restart files. Use another job name, or --fresh.");
        }
        workspace.restore(saved).close();
        if (resume != null) {
            command = List.of("sh", "-c", Resume.script(resume), "sh", names.getFirst());
        }
    }

    @Override
    public CompletableFuture<Integer> start() throws IOException {
        if (watch == null) {
            watch = new SetWatch(workspace.folder(), sets);
        }
        // What an earlier run or the restore has left is no work of this run.
        watch.forget();
        Spawned started = Spawned.of(command, Map.of());
        program = started;
        return started.exit();
    }

    @Override
    public boolean write(Rank rank, boolean due) throws IOException, InterruptedException {
        if (due && !prompted && prompt != null) {
            signal(rank, prompt);
        }
        prompted = due;
        Rounds.Complete set =
                Objects.requireNonNull(watch).await(lastTried, TICK).orElse(null);
        if (set == null) {
            return false;
        }
        lastTried = set.serial();
        Snapshots snapshots = new Snapshots(rank);
        if (!writeSet(snapshots, set.members()) || !watch.isUntouched(set)) {
            rank.discard();
            if (++discards == DISCARDS_TO_TELL) {
                System.err.println(
                        "belay: the restart files keep changing while they are copied. Write them less often, or to two sets in turn");
            }
            return false;
        }
        discards = 0;
        workspace.writeOutputs(snapshots, set.members());
        return true;
    }

    @Override
    public void end() {
        Optional.ofNullable(program).ifPresent(Spawned::end);
    }

    @Override
    public void signal(Rank rank, int number) {
        Optional.ofNullable(program).ifPresent(running -> running.signal(number));
    }

    private boolean writeSet(Snapshots snapshots, List<String> members) throws IOException {
        try {
            for (String member : members) {
                if (!snapshots.write(member, workspace.path(member)) || Snapshots.hasWriter(workspace.path(member))) {
                    return false;
                }
            }
            return true;
        } catch (NoSuchFileException _) {
            return false;
        }
    }
}
