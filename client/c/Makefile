# Builds libbelay into $(OUT). SANITIZE=address,undefined adds the sanitizers.
OUT ?= target
CFLAGS ?= -O2 -g
SOURCES := $(wildcard src/*.c)
FLAGS := -std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -fPIC -fvisibility=hidden -pthread -Iinclude \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)

$(OUT)/libbelay.so: $(OUT)/libbelay.so.0
	ln -sf libbelay.so.0 $@

# nodelete: the exit and fork handlers must outlive a dlclose.
$(OUT)/libbelay.so.0: $(SOURCES) $(wildcard src/*.h include/*.h) Makefile
	mkdir -p $(OUT)
	$(CC) $(CFLAGS) $(FLAGS) -shared -Wl,-soname,libbelay.so.0 -Wl,-z,nodelete -Wl,-z,defs -o $@ $(SOURCES)
