# The rank programs of the system tests, built against the distribution as a user's would be.

BELAY = ../../../target/belay
OUT = ../target/programs

all: $(OUT)/puppet $(OUT)/tokens $(OUT)/sanitized/puppet $(OUT)/sanitized/courier
	$(MAKE) -C ../../../examples MPICC=mpicc.mpich OUT=../src/test/target/programs RPATH='$$$$ORIGIN/../../../../target/belay/lib' \
		../src/test/target/programs/nbody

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

.PHONY: all sanitized-library
