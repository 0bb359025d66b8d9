# make fuzz   runs each libFuzzer target for FUZZ_SECONDS; fuzz-log and fuzz-recording run one.
# The corpus grows in $(BUILD)/fuzz/NAME/corpus, and an input that fails is left beside it.

FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_TARGETS := log recording
FUZZ_FOLDER = $(BUILD)/fuzz
FUZZ_PATH = $(abspath $(FUZZ_FOLDER))

.PHONY: fuzz fuzz-programs $(FUZZ_TARGETS:%=fuzz-%)

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-programs:
	$(MAKE) BUILD=$(FUZZ_FOLDER) CC='$(FUZZ_CC)' CFLAGS='-O1 -g' \
	    SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' \
	    $(FUZZ_TARGETS:%=$(FUZZ_FOLDER)/%-fuzzer)

$(FUZZ_TARGETS:%=$(BUILD)/%-fuzzer): $(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%.o \
                                     $(BUILD)/tests/fuzz/fuzz.o $(LIBRARY)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS) $(LDLIBS)

# Every run writes files, which is several times quicker in memory.
$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzz-programs $(PROGRAM)
	tests/fuzz/seed.sh $* $(FUZZ_FOLDER)/$*/corpus $(PROGRAM)
	scratch=$$(mktemp -d -p /dev/shm) && trap 'rm -r "$$scratch"' EXIT && cd "$$scratch" && \
	    ASAN_OPTIONS=quarantine_size_mb=16 $(FUZZ_PATH)/$*-fuzzer $(FUZZ_PATH)/$*/corpus \
	    -artifact_prefix=$(FUZZ_PATH)/$*/ -dict=$(CURDIR)/tests/fuzz/words.dict \
	    -max_total_time=$(FUZZ_SECONDS) -timeout=25 -max_len=8192 -close_fd_mask=2

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
