package dev.belay.cli;

import dev.belay.cli.files.Content;
import dev.belay.cli.files.Target;
import dev.belay.client.Checkpoint;
import dev.belay.client.Entry;
import dev.belay.client.Kind;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;

@Command(
        name = "get",
        description = {
            "Write a checkpoint as files, also while its job runs.",
            "With `--to -`, a lone object goes to standard output."
        })
final class GetCommand extends Extraction {
    @Override
    Exit run() throws IOException {
        try (var saved = epoch == null ? Checkpoint.open(job) : Checkpoint.open(job, epoch)) {
            if (rank != null && rank >= saved.ranks()) {
                throw new Failure(
                        Exit.NOT_FOUND,
                        "Epoch %d of %s has no rank %d: its last is %d."
                                .formatted(saved.epoch(), job, rank, saved.ranks() - 1));
            }
            int[] ranks = rank == null ? IntStream.range(0, saved.ranks()).toArray() : new int[] {rank};
            if (to.equals(STANDARD_OUTPUT)) {
                print(saved, ranks);
            } else {
                try (Target target = target(saved.ranks())) {
                    for (int from : ranks) {
                        saved.list(from).forEach(entry -> target.add(from, entry, Content.of(saved, from, entry)));
                    }
                    publish(target, saved.epoch(), saved.step());
                }
            }
        }
        return Exit.OK;
    }

    private void print(Checkpoint saved, int[] ranks) throws IOException {
        if (ranks.length > 1) {
            throw new Failure(Exit.USAGE, "`--to -` takes one object, and " + job + " has several ranks. Add --rank.");
        }
        List<Entry> entries = saved.list(ranks[0]);
        if (entries.size() != 1
                || List.of(Kind.FOLDER, Kind.LINK).contains(entries.getFirst().kind())) {
            throw new Failure(
                    Exit.USAGE,
                    "`--to -` takes a lone file, stream or region, which epoch %d of %s is not. Give --to a folder."
                            .formatted(saved.epoch(), job));
        }
        Entry entry = entries.getFirst();
        Content.of(saved, ranks[0], entry)
                .copyTo(new FileOutputStream(FileDescriptor.out).getChannel(), entry.bytes(), Content.newBuffer());
    }
}
