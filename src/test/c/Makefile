# The rank programs of the system tests, built against the distribution as a user's would be.

BELAY = ../../../target/belay
OUT = ../target/programs

all: $(OUT)/puppet $(OUT)/tokens
	$(MAKE) -C ../../../examples OUT=../src/test/target/programs RPATH='$$$$ORIGIN/../../../../target/belay/lib' \
		../src/test/target/programs/nbody

$(OUT)/%: %.c control.h $(BELAY)/include/belay.h
	mkdir -p $(OUT)
	$(CC) -O2 -Wall -Wextra -Werror -o $@ $< -I$(BELAY)/include -L$(BELAY)/lib \
		-Wl,-rpath,'$$ORIGIN/../../../../target/belay/lib' -lbelay

.PHONY: all
