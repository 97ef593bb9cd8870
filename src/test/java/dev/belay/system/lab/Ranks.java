package dev.belay.system.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Level;
import dev.belay.system.lab.Puppet.Reply;
import java.util.List;
import java.util.stream.Stream;

/** The puppets of a launch, driven together. The named commands must succeed on every rank. */
public record Ranks(List<Puppet> all) {
    /** What {@link #restore} gives when there is no checkpoint. */
    public static final long FRESH = -1;

    public Puppet get(int rank) {
        return all.get(rank);
    }

    /** Tells every rank before it waits for any, since a call may wait for the other ranks. */
    public List<Reply> ask(String command) {
        all.forEach(rank -> rank.process().tell(command));
        return all.stream().map(Puppet::reply).toList();
    }

    public Ranks succeed(String command) {
        assertThat(ask(command)).as(command).allMatch(reply -> reply.code() == Reply.OK, "succeeded");
        return this;
    }

    public Ranks protect(String name, long bytes) {
        return succeed("protect " + name + " " + bytes);
    }

    /** The step that all ranks restored, or {@link #FRESH}. */
    public long restore() {
        List<Reply> replies = ask("restore");
        Reply first = replies.getFirst();
        assertThat(replies).as("restore").containsOnly(first).allMatch(reply -> reply.code() >= 0, "succeeded");
        return first.code() == Reply.FRESH ? FRESH : first.number();
    }

    /** Restores, and must find no checkpoint. */
    public Ranks fresh() {
        assertThat(restore()).as("the restored step").isEqualTo(FRESH);
        return this;
    }

    /** Restores, and must get this step with the very bytes that belong to it. */
    public Ranks resume(long step) {
        assertThat(restore()).as("the restored step").isEqualTo(step);
        return verify(step);
    }

    public Ranks verify(long step) {
        return expect("verify " + step, 0);
    }

    /** Gives the regions the bytes of this step, checkpoints it, and waits for the level. */
    public Ranks save(long step, Level level) {
        return succeed("fill " + step).succeed("checkpoint " + step).await(level);
    }

    public Ranks await(Level level) {
        return succeed("wait " + (level == Level.COMMITTED ? 1 : 2));
    }

    /** Every rank must give this answer. */
    public Ranks expect(String command, long number) {
        assertThat(ask(command)).as(command).containsOnly(new Reply(Reply.OK, Long.toString(number)));
        return this;
    }

    /** Every rank must get this error, with these words in it. */
    public Ranks refuse(String command, int code, String... words) {
        assertThat(ask(command)).as(command).allSatisfy(reply -> {
            assertThat(reply.code()).as(reply.text()).isEqualTo(code);
            Stream.of(words).forEach(word -> assertThat(reply.text()).contains(word));
        });
        return this;
    }

    public void kill() {
        all.forEach(rank -> rank.process().kill());
    }
}
