# Builds the examples against a Belay distribution: make BELAY=/opt/belay

BELAY ?= ../target/belay
OUT ?= target
MPICC ?= mpicc
CFLAGS ?= -O3 -Wall -Wextra -Werror
RPATH ?= $(abspath $(BELAY))/lib
WITH_BELAY = -I$(BELAY)/include -L$(BELAY)/lib -Wl,-rpath,'$(RPATH)' -lbelay

all: $(OUT)/heat $(OUT)/nbody

$(OUT)/heat: heat.c | $(OUT)
	$(CC) $(CFLAGS) -o $@ $< $(WITH_BELAY)

$(OUT)/nbody: nbody.c | $(OUT)
	$(MPICC) $(CFLAGS) -o $@ $< $(WITH_BELAY) -lm

$(OUT):
	mkdir -p $@

.PHONY: all
