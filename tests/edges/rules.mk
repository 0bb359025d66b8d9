# make edges: generated calls under stctrace and strace 6.1. See tests/edges/compare.sh.
EDGE_GENERATOR := $(BUILD)/tests/edges/generate

.PHONY: edges

$(EDGE_GENERATOR): $(EDGE_GENERATOR).o $(LIBRARY)
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS) $(LDLIBS)

# It has to start with few calls; see WARM_UP_CALLS.
$(TRACEE_FOLDER)/edge_calls: TRACEE_FLAGS += -static
$(TRACEE_FOLDER)/edge_calls: tests/edges/script.h

test-programs: $(EDGE_GENERATOR)

edges: all $(EDGE_GENERATOR) $(TRACEE_FOLDER)/edge_calls
	@tests/edges/compare.sh $(PROGRAM) $(EDGE_GENERATOR) $(TRACEE_FOLDER)/edge_calls $(BUILD)/edges

-include $(EDGE_GENERATOR).d
