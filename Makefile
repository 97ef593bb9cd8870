# Each target sets up what it needs first: see scripts/setup.

MAVEN = JAVA_HOME="$$(scripts/find-jdk)" ./mvnw -B -ntp
SOURCES = find . \( -name .git -o -name target \) -prune -o -type f
C_FILES = $(SOURCES) -name '*.[ch]' -print0
SCRIPTS = $(SOURCES) -perm -u+x ! -name mvnw -exec grep -IlZE '^.!.*[/ ](ba)?sh$$' {} +

.PHONY: help demo test programs wheel kubernetes simulate kills epochs fuzz soak dist image bench bench-scale bench-checkpoint bench-dataplane lint format clean
.NOTPARALLEL:

help:
	@echo 'make demo     build, then kill a node under a running job and watch the job resume'
	@echo 'make test     run the linters and every test'
	@echo 'make programs run GROMACS, LAMMPS, PyTorch and CRIU under Belay'
	@echo 'make wheel    build the Python wheel in target/wheel'
	@echo 'make kubernetes  install, upgrade and reinstall the chart under a job, on a throwaway cluster (as root)'
	@echo 'make simulate run SEEDS=10000 seeds of the simulation of the data plane, from FIRST=1'
	@echo 'make kills    kill a rank, an agent or the coordinator, ROUNDS=500 times, from SEED=1'
	@echo 'make epochs   run EPOCHS=2000 epochs, killing a rank in every tenth'
	@echo 'make soak     MINUTES=30 of kills, partitions, loss, a full disk and a frozen store (as root)'
	@echo 'make fuzz     fuzz each decoder for SECONDS=60'
	@echo 'make dist     build target/belay/ and its tarball, with a Java runtime inside'
	@echo 'make image    build the container image IMAGE=belay:0.1.0, on BASE_IMAGE if set'
	@echo 'make bench [ROWS=...]  time every interface, beside VELOC_INSTALL and SCR_INSTALL if set'
	@echo 'make bench-scale [AGENTS=250,500,1000]  time epochs with so many simulated agents'
	@echo 'make bench-checkpoint [ROWS=...]  measure checkpoints and restores, beside VELOC_INSTALL and SCR_INSTALL if set'
	@echo 'make bench-dataplane [ROWS=...]   measure the data plane beside Aeron, UCX, iperf3 and perftest'
	@echo 'make lint     check the layout of Java and C, shell scripts, Python and the alert rules'
	@echo 'make format   lay out Java, C and Python'
	@echo 'make clean    remove what was built'

demo: dist
	target/belay/bin/belay demo

dist:
	@scripts/setup jdk build
	@echo 'Building target/belay'
	@$(MAVEN) -q -Dquick -DskipTests -pl dist -am package

PYTHON = target/python/bin
PIP = python -m pip -q --disable-pip-version-check
PYTEST = -m pytest -q -p no:cacheprovider
export BELAY_DIST = $(CURDIR)/target/belay

wheel:
	@scripts/setup build python
	@rm -rf target/wheel client/python/build
	$(PYTHON)/$(PIP) wheel --no-index --no-build-isolation --no-deps -w target/wheel client/python/

# As a user has it: from the wheel.
target/site: wheel
	@rm -rf $@
	$(PYTHON)/$(PIP) install --root-user-action ignore --no-index --target $@ target/wheel/*.whl

IMAGE = belay:0.1.0

image: dist
	docker build $(if $(BASE_IMAGE),--build-arg BASE=$(BASE_IMAGE)) -t $(IMAGE) .

kubernetes: dist
	@scripts/setup engine kubernetes
	src/test/lab/kube-box with src/test/lab/kube-box x src/test/lab/kubernetes

test: lint target/site
	@scripts/setup build test
	@find . -path '*/target/*-reports/TEST-*.xml' -delete
	@# What make dist compiled has not been past the linters, and Maven would not compile it again.
	@find . -path '*/target/*classes/*.class' -delete
	$(MAVEN) verify
	PYTHONPATH=$(CURDIR)/target/site $(PYTHON)/python $(PYTEST) client/python/tests
	@# Without a container engine that one suite says so and skips. With CI set, it fails instead.
	@if grep -rl --include='TEST-*.xml' --exclude='*.ContainersIT.xml' '<skipped' .; then echo 'These suites skipped tests.' >&2; exit 1; fi

SEEDS = 10000
FIRST = 1
SECONDS = 60
ROUNDS = 500
SEED = 1
EPOCHS = 2000
SOME_TESTS = $(MAVEN) -q -Dquick -Dsurefire.failIfNoSpecifiedTests=false -am test
SYSTEM_TEST = $(MAVEN) -q -Dquick -pl src/test -am verify -Dtest=none -Dsurefire.failIfNoSpecifiedTests=false \
	-Dfailsafe.failIfNoSpecifiedTests=false

programs: target/site
	@scripts/setup jdk build test programs
	PYTHONPATH=$(CURDIR)/target/site $(SYSTEM_TEST) -Dit.test=RealPrograms,WholeProcesses -Dpatience=300
	PYTHONPATH=$(CURDIR)/target/site target/torch/bin/python $(PYTEST) client/python/tests/torch_state.py

simulate:
	@scripts/setup jdk build
	$(SOME_TESTS) -pl dataplane-java -Dtest=SimulationTest -Dbelay.seed=$(FIRST) -Dbelay.seeds=$(SEEDS)

kills:
	@scripts/setup jdk build test
	$(SYSTEM_TEST) -Dit.test='EnduranceIT#noKill*' -Dbelay.kills=$(ROUNDS) -Dbelay.seed=$(SEED)

epochs:
	@scripts/setup jdk build test
	$(SYSTEM_TEST) -Dit.test='EnduranceIT#heap*' -Dbelay.epochs=$(EPOCHS)

fuzz:
	@scripts/setup jdk build
	$(SOME_TESTS) -pl service -Dtest='*FuzzTest' -Dbelay.fuzz.seconds=$(SECONDS)

MINUTES = 30

# Maven has no network in there, so it must have run the system tests before.
soak:
	@scripts/setup jdk build test soak
	$(SYSTEM_TEST) -Dit.test=ArchitectureTest
	unshare --net --mount sh -c 'PATH=$$PATH:/usr/sbin ip link set lo up && mount -t tmpfs tmpfs /run && exec "$$@"' sh \
		env $(SYSTEM_TEST) -o -Dit.test=Soak -Dbelay.minutes=$(MINUTES) -Dbelay.seed=$(SEED) -Dpatience=180

# In namespaces of its own: MPI listens on every interface, and VeloC has fixed names in /dev/shm.
bench:
	@scripts/setup jdk build peers programs
	@$(MAKE) -s dist target/site
	@$(MAKE) -sB -C src/test/bench
	JAVA_HOME="$$(scripts/find-jdk)" PYTHONPATH=$(CURDIR)/target/site unshare --net --mount --map-root-user sh -c \
		'PATH=$$PATH:/usr/sbin ip link set lo up && mount -t tmpfs tmpfs /dev/shm && exec "$$@"' sh \
		$(CURDIR)/target/torch/bin/python -B src/test/bench/interfaces.py $(ROWS)

AGENTS = 250,500,1000

bench-scale:
	@scripts/setup jdk build test
	$(SYSTEM_TEST) -Dit.test=ScaleIT -Dbelay.agents=$(AGENTS) -Dbelay.epochs=15 -Djit=

PEERS = $(if $(SCR_INSTALL),scr) $(if $(VELOC_INSTALL),veloc veloc-chksum)
PEER_RANKS = $(if $(SCR_INSTALL),scr_rank) $(if $(VELOC_INSTALL),veloc_rank)

bench-checkpoint: dist
	@$(if $(strip $(PEERS)),scripts/setup peers && $(MAKE) -sB -C src/test/c $(PEER_RANKS:%=../target/programs/%))
	@$(if $(SCR_INSTALL),,echo 'SCR is left out: SCR_INSTALL does not say where it is installed.')
	@$(if $(VELOC_INSTALL),,echo 'VeloC is left out: VELOC_INSTALL does not say where it is installed.')
	target/belay/bin/belay bench checkpoint $(foreach peer,$(PEERS),--peer $(peer)=src/test/lab/peer) $(OPTIONS) $(ROWS)

bench-dataplane:
	@scripts/setup jdk build bench
	@$(MAVEN) -q -Dquick -DskipTests -Pbench -pl src/test -am package
	@$(MAKE) -s -C src/test/c ../target/programs/messenger
	@cd src/test && "$$(../../scripts/find-jdk)/bin/java" -Dbelay.dist="$(CURDIR)/target/belay" \
		-cp "$$PWD/target/test-classes:$$(cat target/classpath)" dev.belay.system.bench.DataPlaneBench $(ROWS)

lint:
	@scripts/setup jdk lint python
	$(MAVEN) -q spotless:check
	$(C_FILES) | xargs -0 clang-format --dry-run --Werror
	$(SCRIPTS) | xargs -0 shellcheck
	$(PYTHON)/ruff format -q --check --no-cache .
	$(PYTHON)/ruff check -q --no-cache .
	cd client/python && ../../$(PYTHON)/mypy --cache-dir ../../target/mypy
	target/prometheus/usr/bin/promtool test rules helm/tests/*.yaml

format:
	@scripts/setup jdk lint python
	$(MAVEN) -q spotless:apply
	$(C_FILES) | xargs -0 clang-format -i
	$(PYTHON)/ruff format -q --no-cache .

clean:
	find . -name .git -prune -o -name target -type d -prune -exec rm -rf {} +
