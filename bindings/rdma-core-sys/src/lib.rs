//! Bindings to libibverbs, loaded at run time.
