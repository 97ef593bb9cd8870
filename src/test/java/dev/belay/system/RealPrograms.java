package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.belay.cli.local.Child;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Mpi;
import dev.belay.system.lab.SystemTest;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Programs that need large installs, killed at random moments. {@code make programs} runs this. */
class RealPrograms extends SystemTest {
    private static final int KILLS = 4;

    private final Random random = new Random(Long.getLong("seed", 1));

    @TempDir
    Path folder;

    @Test
    void gromacsEndsAsAnUndisturbedRunDoes() throws IOException {
        Files.writeString(folder.resolve("topol.top"), """
                #include "oplsaa.ff/forcefield.itp"
                #include "oplsaa.ff/spce.itp"
                [ system ]
                water
                [ molecules ]
                """);
        Files.writeString(folder.resolve("grompp.mdp"), """
                nsteps = 6000
                dt = 0.002
                coulombtype = PME
                nstxout = 500
                nstenergy = 100
                ; GROMACS itself resumes to the bit only from a step in which it computes energies.
                nstcalcenergy = 10
                nstcomm = 10
                gen-vel = yes
                gen-seed = 1
                """);
        job.startIn(folder, a, "sh", "-c", "gmx solvate -cs spc216 -box 2.3 -o conf.gro -p topol.top && gmx grompp")
                .awaitSuccess();
        List<Object> mdrun = List.of(
                "gmx",
                "mdrun",
                "-s",
                folder.resolve("topol.tpr"),
                "-deffnm",
                "md",
                "-cpi",
                "md.cpt",
                "-cpt",
                0.01,
                "-nt",
                1,
                "-reprod");
        job.startIn(folder, a, mdrun.toArray()).awaitSuccess();
        Object[] line = Stream.concat(
                        Stream.of("--set", "md.cpt", "--with", "md.{log,edr,trr,xtc}", "--"), mdrun.stream())
                .toArray();

        Child evicted = job.belayRun(empty(), b, line);
        awaitNewEpoch();
        lab.signal(evicted, "TERM");
        assertThat(evicted.awaitExit()).isOne();
        Path last = killAndResume((in, node) -> job.belayRun(in, node, line));

        assertThat(last.resolve("md.log")).content().contains("Restarting from checkpoint, appending");
        for (String file : List.of("md.gro", "md.trr")) {
            assertThat(last.resolve(file)).hasSameBinaryContentAs(folder.resolve(file));
        }
    }

    @Test
    void lammpsNeverResumesFromAMixedSet() throws IOException {
        String run = """
                neighbor 0.3 bin
                neigh_modify every 20 delay 0 check no
                atom_modify sort 0 0
                fix 1 all nve
                restart 200 a.%.rst b.%.rst
                run 12000 upto
                write_dump all custom final.txt id x y z vx vy vz modify sort id format float %.17g
                """;
        Path start = Files.writeString(folder.resolve("in.start"), """
                lattice fcc 0.8442
                region box block 0 8 0 8 0 8
                create_box 1 box
                create_atoms 1 box
                mass 1 1.0
                velocity all create 1.44 87287
                pair_style lj/cut 2.5
                pair_coeff 1 1 1.0 1.0
                """ + run);
        Path resume = Files.writeString(folder.resolve("in.resume"), "read_restart ${set}.%.rst\n" + run);
        String lmp = Mpi.OPENMPI.launcher + " -n 2 lmp -in ";
        List<Object> fresh = List.of("sh", "-c", "exec " + lmp + start);
        job.startIn(
                        folder,
                        a,
                        Stream.concat(Mpi.isolated().stream(), fresh.stream()).toArray())
                .awaitSuccess();
        List<Object> line = List.of(
                lab.cluster().distribution().launcher(),
                "run",
                "--job",
                job.name(),
                "--set",
                "a.base.rst,a.0.rst,a.1.rst",
                "--set",
                "b.base.rst,b.0.rst,b.1.rst",
                "--resume",
                lmp + resume + " -var set $(basename {} .base.rst)",
                "--");

        Path last = killAndResume((in, node) -> job.startIn(
                in,
                node,
                Stream.of(Mpi.isolated(), line, fresh).flatMap(List::stream).toArray()));

        assertThat(last.resolve("log.lammps")).content().contains("Reading restart file");
        assertThat(last.resolve("final.txt")).hasSameBinaryContentAs(folder.resolve("final.txt"));
    }

    @Test
    void trainingResumesWithTheSameLossesAndThenOnOneProcess() {
        Map<Integer, Double> undisturbed;
        try (TestJob other = lab.job("undisturbed")) {
            undisturbed = losses(train(other, a, 2, 1500));
        }
        Child first = train(job, a, 2, 1000);
        first.awaitLine("step 350 ");
        first.kill();
        job.awaitState("failed");

        Map<Integer, Double> resumed = losses(train(job, b, 2, 1000));
        assertThat(resumed).doesNotContainKey(299).containsKey(999);
        assertThat(undisturbed).containsAllEntriesOf(resumed);

        // One process adds up the same batch in another order.
        Map<Integer, Double> alone = losses(train(job, a, 1, 920));
        assertThat(alone)
                .hasSize(20)
                .allSatisfy((step, loss) -> assertThat(loss).isCloseTo(undisturbed.get(step), withinPercentage(0.01)));
    }

    private Child train(TestJob owner, Server node, int processes, int steps) {
        return owner.with("GLOO_SOCKET_IFNAME", "lo")
                .startIn(
                        folder,
                        node,
                        Stream.concat(
                                        Mpi.isolated().stream(),
                                        Stream.of(
                                                Lab.tool("torch/bin/torchrun"),
                                                "--master-addr",
                                                "127.0.0.1",
                                                "--nproc-per-node",
                                                processes,
                                                Lab.PROJECT.resolve("examples/train.py"),
                                                steps))
                                .toArray());
    }

    private static Map<Integer, Double> losses(Child training) {
        training.awaitSuccess();
        return training.output()
                .lines()
                .filter(line -> line.startsWith("step "))
                .map(line -> line.split(" ", -1))
                .collect(Collectors.toMap(words -> Integer.valueOf(words[1]), words -> Double.valueOf(words[3])));
    }

    /** Each launch is in an empty folder, on the other node. Returns the folder of the last. */
    private Path killAndResume(BiFunction<Path, Server, Child> launch) throws IOException {
        for (int kill = 0; kill < KILLS; kill++) {
            Child run = launch.apply(empty(), kill % 2 == 0 ? a : b);
            awaitNewEpoch();
            LockSupport.parkNanos(random.nextLong(300_000_000));
            assertThat(run.alive()).as(run.output()).isTrue();
            run.kill();
            job.awaitState("failed");
        }
        Path last = empty();
        launch.apply(last, a).awaitSuccess();
        return last;
    }

    private void awaitNewEpoch() {
        job.awaitState("running");
        eventually()
                .until(
                        job::status,
                        now -> now.lastCommitted() != null
                                && now.lastCommitted().incarnation() == now.incarnation());
    }

    private Path empty() throws IOException {
        return Files.createTempDirectory(folder, "run");
    }
}
