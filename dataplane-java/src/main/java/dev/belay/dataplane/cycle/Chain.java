package dev.belay.dataplane.cycle;

import dev.belay.dataplane.stats.Level;
import org.jspecify.annotations.Nullable;

/** A queue whose members bring their own nodes, so that adding and removing take constant time and no memory. */
public final class Chain<T> {
    /** A member's place in at most one chain. */
    public static final class Node<T> {
        private final T member;
        private @Nullable Chain<T> chain;
        private @Nullable Node<T> previous;
        private @Nullable Node<T> next;

        public Node(T member) {
            this.member = member;
        }

        /** Leaves its chain, if it is in one. */
        public void unlink() {
            if (chain == null) {
                return;
            }
            if (previous == null) {
                chain.first = next;
            } else {
                previous.next = next;
            }
            if (next == null) {
                chain.last = previous;
            } else {
                next.previous = previous;
            }
            chain.size--;
            if (chain.level != null) {
                chain.level.add(-1);
            }
            chain = null;
            previous = null;
            next = null;
        }
    }

    private final @Nullable Level level;
    private @Nullable Node<T> first;
    private @Nullable Node<T> last;
    private int size;

    public Chain() {
        this(null);
    }

    /** A chain that keeps the level equal to its size. */
    public Chain(@Nullable Level level) {
        this.level = level;
    }

    /** Appends the node, unless it is in this chain already. */
    public void add(Node<T> node) {
        if (node.chain == this) {
            return;
        }
        node.unlink();
        node.chain = this;
        node.previous = last;
        if (last == null) {
            first = node;
        } else {
            last.next = node;
        }
        last = node;
        size++;
        if (level != null) {
            level.add(1);
        }
    }

    public @Nullable T peek() {
        return first == null ? null : first.member;
    }

    public @Nullable T poll() {
        Node<T> node = first;
        if (node == null) {
            return null;
        }
        node.unlink();
        return node.member;
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }
}
