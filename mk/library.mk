# The C library, its headers and its package files.

.PHONY: library check-generated

library:

check-generated:
