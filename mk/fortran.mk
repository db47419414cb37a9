# The Fortran binding: oshfort, the module, shmem.fh and libtally_fortran. It needs gfortran 10 or later, which FC names.
# Without one, or with FC=, the build leaves it out.

.PHONY: fortran no-fortran generate-fortran check-generated-fortran

# make's own default is f77.
ifeq ($(origin FC),default)
FC := gfortran
endif
HAS_FORTRAN := $(if $(FC),$(shell echo end | $(FC) -fallow-argument-mismatch -fsyntax-only -ffree-form -x f95 - 2>/dev/null && echo yes))

FORTRAN_SOURCE := bindings/fortran
FORTRAN_OUT := $(OUT)/fortran
FORTRAN_NAMES := oshfort shmemfort
FORTRAN_SONAME := libtally_fortran.so.$(firstword $(subst ., ,$(VERSION)))
FORTRAN_C := $(wildcard $(FORTRAN_SOURCE)/src/*.c $(FORTRAN_SOURCE)/generated/*.c)
FORTRAN_C_HEADERS := $(wildcard $(FORTRAN_SOURCE)/src/*.h bindings/c/include/*.h bindings/c/include/tally/*.h) \
	$(FORTRAN_OUT)/ISO_Fortran_binding.h
FORTRAN_OBJECTS := $(FORTRAN_C:$(FORTRAN_SOURCE)/%.c=$(FORTRAN_OUT)/%.o)
# Not directly in include/, because pkg-config drops -I/usr/include and gfortran does not search it.
FORTRAN_INCLUDE := $(STAGE)/include/tally/fortran
FORTRAN_HEADERS := $(FORTRAN_INCLUDE)/shmem.fh $(FORTRAN_INCLUDE)/mpp/shmem.fh
FORTRAN_MODULES := $(FORTRAN_INCLUDE)/integer4/shmem.mod $(FORTRAN_INCLUDE)/integer8/shmem.mod

build: $(if $(HAS_FORTRAN),fortran,no-fortran)

no-fortran:
	@echo 'Fortran is left out: FC="$(FC)" is not gfortran 10 or later. To add it, install gfortran or set FC.'

fortran: manuals $(FORTRAN_HEADERS) $(FORTRAN_MODULES) \
		$(addprefix $(STAGE)/lib/,libtally_fortran.a libtally_fortran.so pkgconfig/tally-fortran.pc)
	@for name in $(FORTRAN_NAMES); do ln -sf oshcc $(STAGE)/bin/$$name && ln -sf oshcc.1 $(MANUALS)/$$name.1 || exit; done

$(FORTRAN_HEADERS): $(FORTRAN_SOURCE)/generated/shmem.fh
	@mkdir -p $(@D)
	@cp $< $@

# gfortran warns of each private interface that is bound to C, and only -w stops that.
# It leaves a module's date alone if its contents have not changed.
$(FORTRAN_INCLUDE)/integer%/shmem.mod: $(FORTRAN_SOURCE)/shmem.f90 $(FORTRAN_SOURCE)/generated/declarations.inc
	@mkdir -p $(@D)
	$(FC) -fsyntax-only -w -ffree-line-length-none $(if $(filter 8,$*),-fdefault-integer-8) -J $(@D) $<
	@touch $@

# The layout of array descriptors is the Fortran compiler's, so its header is used even if CC is another compiler.
$(FORTRAN_OUT)/ISO_Fortran_binding.h:
	@mkdir -p $(@D)
	@cp "$$($(FC) -print-file-name=include/$(@F))" $@

# Calls are not inlined, so that tools and the race detector see all of them. Error reports rely on -O2's tail calls.
$(FORTRAN_OUT)/%.o: $(FORTRAN_SOURCE)/%.c $(FORTRAN_C_HEADERS)
	@mkdir -p $(@D)
	$(CC) -c -fPIC -O2 -std=gnu11 -Wall -Wextra -Werror -fvisibility=hidden -DTALLY_NO_INLINE \
		-I$(FORTRAN_OUT) -I$(C_SOURCE)/include -o $@ $<

$(STAGE)/lib/libtally_fortran.a: $(FORTRAN_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^

$(STAGE)/lib/$(FORTRAN_SONAME): $(FORTRAN_OBJECTS) $(STAGE)/lib/libtally.so
	$(CC) -shared $(LDFLAGS) -o $@ $(FORTRAN_OBJECTS) -Wl,-soname,$(@F),-rpath,'$$ORIGIN',-z,defs -L$(@D) -ltally

$(STAGE)/lib/libtally_fortran.so: $(STAGE)/lib/$(FORTRAN_SONAME)
	@ln -sf $(FORTRAN_SONAME) $@

$(STAGE)/lib/pkgconfig/tally-fortran.pc: bindings/c/packaging/tally-fortran.pc.in Cargo.toml
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/; s/@SYSTEM_LIBRARIES@/$(SYSTEM_LIBRARIES)/' $< >$@

generate: generate-fortran
check-generated: check-generated-fortran

generate-fortran:
	$(GENERATE) --fortran $(FORTRAN_SOURCE)/generated

check-generated-fortran:
	rm -rf $(TARGET_DIR)/generated-fortran
	$(GENERATE) --fortran $(TARGET_DIR)/generated-fortran
	@diff -ru $(FORTRAN_SOURCE)/generated $(TARGET_DIR)/generated-fortran || { echo 'Run `make generate`.'; exit 1; }
