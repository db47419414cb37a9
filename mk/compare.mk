# make compare [WITH="PREFIX NAME=OSHCC,OSHRUN"] [SECTIONS=node,tcp] [ROWS=get8,barrier] [RUNS=5] [COMPARE_FLAGS=...]
# make compare-apps takes the same variables.

.PHONY: compare compare-apps

# Terminals export ROWS, so only a value from make's command line counts.
given = $(if $(filter command line,$(origin $(1))),$($(1)))
quoted = '$(subst ','\'',$(1))'
compare_option = $(foreach value,$(call given,$(2)),--$(1) $(call quoted,$(value)))

compare-apps: compare_defaults = --apps --runs 3
compare compare-apps: build
	$(OUT)/tally-compare $(compare_defaults) \
		$(call compare_option,with,WITH) $(call compare_option,sections,SECTIONS) \
		$(call compare_option,rows,ROWS) $(call compare_option,runs,RUNS) $(COMPARE_FLAGS)
