package dev.belay.dataplane.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.pool.ChunkPool.Use;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ChunkPoolTest {
    private static final int SLOTS = 64;

    private final AtomicInteger registered = new AtomicInteger();
    private volatile boolean refuseRegistration;
    private final ChunkPool pool = ChunkPool.start((long) SLOTS * ChunkPool.SLOT_BYTES, this::register);

    private record Counted(MemorySegment memory, AtomicInteger count) implements Region {
        @Override
        public long address() {
            return memory.address();
        }

        @Override
        public int key(int rail) {
            return 0;
        }

        @Override
        public void close() {
            count.decrementAndGet();
        }
    }

    private Region register(MemorySegment memory) throws IOException {
        if (refuseRegistration && registered.get() >= 2) {
            throw new IOException("over the limit on locked memory");
        }
        registered.incrementAndGet();
        return new Counted(memory, registered);
    }

    @AfterEach
    void close() {
        pool.close();
    }

    @Test
    void everyUseKeepsItsReserveWhenAnotherHasTakenAllItCan() throws IOException {
        SlotArena arena = pool.open("test", _ -> {});
        assertThat(arena.tryTake(Use.CAPTURE, pool.capacity() + 1)).isNull();
        assertThat(arena.tryTake(Use.CAPTURE, pool.capacity())).hasSize(pool.capacity());
        assertThat(arena.tryTake(Use.CAPTURE, 1)).isNull();
        for (Use use : List.of(Use.REPLICA, Use.DRAIN, Use.RESTORE)) {
            assertThat(arena.tryTake(use, pool.reserve())).hasSize(pool.reserve());
            assertThat(arena.tryTake(use, 1)).isNull();
        }
        assertThat(pool.usage().usedBytes()).isEqualTo(pool.usage().limitBytes());
    }

    @Test
    void slotsAreReadyBeforeTheyAreNeededAndComeInOrder() throws IOException {
        List<Slot> ready = new CopyOnWriteArrayList<>();
        SlotArena arena = pool.open("test", ready::add);
        arena.aim(new SlotArena.Aim(8, 0, 8));
        await().until(() -> ready.size() == 8);

        List<Slot> taken = arena.tryTake(Use.CAPTURE, 8);

        assertThat(taken)
                .containsExactlyInAnyOrderElementsOf(List.copyOf(ready).subList(0, 8))
                .isSortedAccordingTo(Comparator.comparingLong(Slot::offset));
    }

    @Test
    void anotherArenaGetsTheQuotaOfSpareSlotsAndNeverTheirPages() throws IOException {
        SlotArena first = pool.open("first", _ -> {});
        first.aim(new SlotArena.Aim(0, 0, SLOTS));
        List<Slot> written = first.tryTake(Use.CAPTURE, pool.capacity());
        written.forEach(slot -> slot.memory().fill((byte) 7));
        written.forEach(Slot::release);

        List<Slot> taken = pool.open("second", _ -> {}).tryTake(Use.CAPTURE, pool.capacity());

        assertThat(taken)
                .hasSize(pool.capacity())
                .allMatch(slot -> slot.memory().get(ValueLayout.JAVA_LONG, 4096) == 0);
        assertThat(registered).hasValue(SLOTS);
    }

    @Test
    void aHeldSlotOutlivesItsArenaAndThenEverythingIsGivenBack() throws IOException {
        SlotArena arena = pool.open("test", _ -> {});
        arena.aim(new SlotArena.Aim(4, 0, 4));
        Slot slot = arena.tryTake(Use.REPLICA, 1).getFirst().retain();
        slot.memory().set(ValueLayout.JAVA_LONG, 0, 42);
        arena.close();
        slot.release();
        await().until(() -> registered.get() == 1);
        assertThat(slot.memory().get(ValueLayout.JAVA_LONG, 0)).isEqualTo(42);

        slot.release();

        await().until(() -> !slot.memory().scope().isAlive());
        assertThat(registered).hasValue(0);
        assertThat(pool.usage().usedBytes() + pool.usage().spareBytes()).isZero();
    }

    @Test
    void manyRanksOnANodeWithAHugePoolDoNotExhaustItsAddressSpace() throws IOException {
        try (ChunkPool huge = ChunkPool.start(ChunkPool.MAX_BYTES, this::register)) {
            List<SlotArena> arenas = new ArrayList<>();
            while (arenas.size() < 64) {
                arenas.add(huge.open("rank", _ -> {}));
                assertThat(arenas.getLast().tryTake(Use.CAPTURE, 1))
                        .singleElement()
                        .satisfies(Slot::release);
            }
            arenas.forEach(SlotArena::close);
            await().until(() -> registered.get() == 0);
        }
    }

    @Test
    void aTakeThatFailsPartWayKeepsNothing() throws IOException {
        refuseRegistration = true;
        SlotArena arena = pool.open("test", _ -> {});

        assertThatThrownBy(() -> arena.tryTake(Use.CAPTURE, 5)).hasMessageContaining("locked memory");

        assertThat(pool.room(Use.CAPTURE)).isEqualTo(pool.capacity());
        await().until(() -> registered.get() == 0 && pool.usage().spareBytes() == 0);
    }
}
