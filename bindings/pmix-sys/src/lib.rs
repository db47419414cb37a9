//! Bindings to libpmix, loaded at run time.
