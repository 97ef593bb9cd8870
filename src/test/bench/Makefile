# The programs of `make bench`. The solver is one source, linked with each library.
BELAY = $(abspath ../../../target/belay)
OUT = ../target/programs
VARIANTS = file belay belay-veloc belay-scr $(if $(VELOC_INSTALL),veloc) $(if $(SCR_INSTALL),scr)

from = -I$1/include $(foreach lib,lib lib64,-L$1/$(lib) -Wl,-rpath,$1/$(lib))
DROPIN = -I$(BELAY)/include/dropin -L$(BELAY)/lib/mpich -Wl,-rpath,$(BELAY)/lib/mpich
WITH_belay = -DBELAY $(call from,$(BELAY)) -lbelay
WITH_belay-veloc = -DVELOC $(DROPIN) -lveloc-client
WITH_belay-scr = -DSCR $(DROPIN) -lscr
WITH_veloc = -DVELOC $(call from,$(VELOC_INSTALL)) -lveloc-client
WITH_scr = -DSCR $(call from,$(SCR_INSTALL)) -lscr

all: $(VARIANTS:%=$(OUT)/solver-%) $(OUT)/capture

$(OUT)/solver-%: solver.c
	mkdir -p $(OUT) && mpicc.mpich -O2 -Wall -Wextra -Werror -o $@ $< $(WITH_$*)

$(OUT)/capture: capture.f90
	gfortran -O2 -Wall -Wextra -Werror -J$(OUT) -o $@ $(BELAY)/include/belay.f90 $< $(WITH_belay)

.PHONY: all
