package dev.belay.cli.run;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Which restart sets are complete, from what happens to their members. A set is complete once each member has been
 * closed after writing, or renamed into place, in one round. A second write to a member begins a new round.
 */
final class Rounds {
    enum Event {
        /** It was made, written to or taken away. */
        CHANGED,
        FINISHED
    }

    /** A complete set. The serial rises with each completion of any set. */
    record Complete(List<String> members, long serial) {}

    private static final class Progress {
        final List<String> members;
        final Set<String> finished = new HashSet<>();

        /** The member that the program finishes first. */
        String leader;

        /** Events were lost, so it may be in mid-round. */
        boolean adrift;

        long serial;

        Progress(List<String> members) {
            this.members = members;
            this.leader = members.getFirst();
        }
    }

    private final List<Progress> sets;
    private long serial;

    Rounds(List<List<String>> sets) {
        this.sets = sets.stream().map(Progress::new).toList();
    }

    void on(String name, Event event) {
        for (Progress set : sets) {
            if (!set.members.contains(name) || (set.adrift && !name.equals(set.leader))) {
                continue;
            }
            set.adrift = false;
            set.serial = 0;
            if (set.finished.contains(name)) {
                set.finished.clear();
            }
            if (event == Event.FINISHED) {
                set.leader = set.finished.isEmpty() ? name : set.leader;
                set.finished.add(name);
                set.serial = set.finished.size() == set.members.size() ? ++serial : 0;
            }
        }
    }

    /** With {@code eventsLost}, a set counts again only from its leader on. */
    void reset(boolean eventsLost) {
        for (Progress set : sets) {
            set.finished.clear();
            set.serial = 0;
            set.adrift = eventsLost;
        }
    }

    /** The set that was completed last, of those that are complete still and came after this serial. */
    Optional<Complete> newest(long after) {
        return sets.stream()
                .filter(set -> set.serial > after)
                .max(Comparator.comparingLong(set -> set.serial))
                .map(set -> new Complete(set.members, set.serial));
    }

    boolean isUntouched(Complete complete) {
        return sets.stream().anyMatch(set -> set.serial == complete.serial);
    }
}
