# make bench   runs every script here, one at a time; BENCH=name picks some.

BENCH ?= $(sort $(basename $(notdir $(wildcard tests/bench/*.sh))))

.PHONY: bench

bench: $(PROGRAM)
	@status=0; for name in $(BENCH); do \
	    printf '\n== %s\n' "$$name"; \
	    bash "tests/bench/$$name.sh" $(PROGRAM) || status=1; \
	done; exit $$status
