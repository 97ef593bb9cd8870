# Builds the VeloC and SCR libraries for one MPI: make MPICC=mpicc BELAY=/opt/belay OUT=/opt/belay/lib/mympi
MPICC ?= mpicc
BELAY ?= ../../target/belay
OUT ?= target
RPATH ?= $(abspath $(BELAY))/lib
CFLAGS ?= -O2 -g

COMMON := $(wildcard common/*.c)
HEADERS := $(wildcard */*.h) $(BELAY)/include/belay.h Makefile
LINK = mkdir -p $(OUT) && $(MPICC) $(CFLAGS) -std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -fPIC -fvisibility=hidden -pthread \
	-Iinclude -Icommon -I$(BELAY)/include -shared -Wl,-z,defs -Wl,-soname,$(@F) -o $@ $(filter %.c,$^) \
	-L$(BELAY)/lib -Wl,-rpath,'$(RPATH)' -lbelay

all: $(OUT)/libveloc-client.so $(OUT)/libscr.so $(OUT)/libscrf.so

$(OUT)/libveloc-client.so: $(wildcard veloc/*.c) $(COMMON) $(HEADERS)
	$(LINK)

$(OUT)/libscr.so: $(wildcard scr/*.c) $(COMMON) $(HEADERS)
	$(LINK)

$(OUT)/libscrf.so:
	mkdir -p $(OUT) && ln -sf libscr.so $@

.PHONY: all
