# Builds the JNI libraries into Maven's output directory. Maven runs this once javac has written the headers.
# They are two, so that the system calls load on a machine without libibverbs.
# SANITIZE=address,undefined builds them into target/sanitized instead.

# jni.h is the same for our purposes in every JDK, and Maven itself may run on a JRE.
JNI := $(dir $(firstword $(wildcard $(JDK)/include/jni.h /usr/lib/jvm/*/include/jni.h)))
OUT := target/$(if $(SANITIZE),sanitized,classes)/dev/belay/dataplane/sys/linux-$(ARCH)
HEADERS := $(wildcard src/main/c/*.h target/headers/*.h)

CFLAGS ?= -O2 -g
FLAGS := -std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -Wmissing-prototypes -fPIC -shared -fvisibility=hidden \
	-fstack-protector-strong -Wl,-z,defs,-z,relro,-z,now -Itarget/headers -isystem $(JNI) -isystem $(JNI)linux \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)

.PHONY: all
all: $(OUT)/libbelay-sys.so $(OUT)/libbelay-verbs.so

$(OUT)/libbelay-sys.so: $(wildcard src/main/c/sys_*.c) $(HEADERS) Makefile
	mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -o $@ $(filter %.c,$^)

$(OUT)/libbelay-verbs.so: $(wildcard src/main/c/verbs_*.c) $(HEADERS) Makefile
	mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) -libverbs
