# make soak   very large jobs under a memory cap; SOAK=name picks some, and SCALE=N divides them by N.

.PHONY: soak

soak: $(PROGRAM) $(TRACEE_FOLDER)/workload
	@SCALE='$(SCALE)' tests/soak/soak.sh $^ $(SOAK)
