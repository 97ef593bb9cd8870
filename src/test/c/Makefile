# The rank programs of the system tests, built against the distribution as a user's would be.

BELAY = ../../../target/belay
OUT = ../target/programs

MPIS = mpich openmpi
CALLS = $(foreach mpi,$(MPIS),$(OUT)/$(mpi)/veloc_calls $(OUT)/$(mpi)/scr_calls)
FORTRAN = -std=f2018 -O2 -Wall -Wextra -Werror -J$(OUT)
PACKAGE = PKG_CONFIG_PATH=$(abspath $(BELAY))/lib/pkgconfig pkg-config belay

all: $(OUT)/puppet $(OUT)/tokens $(OUT)/sanitized/puppet $(OUT)/sanitized/courier $(CALLS) $(OUT)/arrays $(OUT)/scr_names examples

examples:
	cmake -S ../../../examples -B $(OUT)/examples -DCMAKE_PREFIX_PATH=$(abspath $(BELAY)) -DMPI_EXECUTABLE_SUFFIX=.mpich \
		-DCMAKE_C_FLAGS='-O3 -Wall -Wextra -Werror' -DCMAKE_Fortran_FLAGS='-O2 -Wall -Wextra -Werror' >/dev/null
	cmake --build $(OUT)/examples >/dev/null

$(OUT)/arrays: arrays.f90 $(BELAY)/include/belay.f90
	gfortran $(FORTRAN) -o $@ $$($(PACKAGE) --variable=fortran_module) $< $$($(PACKAGE) --libs)

dropin = -I$(BELAY)/include/dropin -L$(BELAY)/lib/$1 -Wl,-rpath,$(abspath $(BELAY))/lib/$1

$(OUT)/%/veloc_calls: veloc_calls.c checks.h
	mkdir -p $(@D) && mpicc.$* -O2 -Wall -Wextra -Werror -o $@ $< $(call dropin,$*) -lveloc-client

$(OUT)/%/scr_calls: scr_calls.c checks.h
	mkdir -p $(@D) && mpicc.$* -O2 -Wall -Wextra -Werror -o $@ $< $(call dropin,$*) -lscr

$(OUT)/scr_names: scr_names.f90
	mpif90.mpich $(FORTRAN) -o $@ $< $(call dropin,mpich) -lscrf

# It writes and checks every word, which must not be what the benchmark measures.
$(OUT)/messenger: CC += -ftree-vectorize -fvect-cost-model=dynamic

$(OUT)/%: %.c control.h $(BELAY)/include/belay.h
	mkdir -p $(OUT)
	$(CC) -O2 -Wall -Wextra -Werror -o $@ $< -I$(BELAY)/include -L$(BELAY)/lib \
		-Wl,-rpath,'$$ORIGIN/../../../../target/belay/lib' -lbelay

# The peers of the checkpoint benchmark, against libraries that are installed elsewhere. They are never part of `all`.
$(OUT)/veloc_rank: PEER = $(VELOC_INSTALL)
$(OUT)/veloc_rank: PEER_LIBRARY = veloc-client
$(OUT)/scr_rank: PEER = $(SCR_INSTALL)
$(OUT)/scr_rank: PEER_LIBRARY = scr

$(OUT)/veloc_rank $(OUT)/scr_rank: $(OUT)/%: %.c
	mkdir -p $(OUT)
	mpicc.mpich -O2 -Wall -Wextra -Werror -o $@ $< -I$(PEER)/include \
		$(foreach lib,lib lib64,-L$(PEER)/$(lib) -Wl,-rpath,$(PEER)/$(lib)) -l$(PEER_LIBRARY)

# These have a libbelay of their own, and end at the first finding.
SANITIZE = address,undefined

$(OUT)/sanitized/%: %.c control.h sanitized-library
	$(CC) -O1 -g -Wall -Wextra -Werror -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -o $@ $< \
		-I$(BELAY)/include -L$(@D) -Wl,-rpath,'$$ORIGIN' -lbelay

sanitized-library:
	$(MAKE) -C ../../../client/c SANITIZE=$(SANITIZE) OUT=../../src/test/target/programs/sanitized

.PHONY: all examples sanitized-library
