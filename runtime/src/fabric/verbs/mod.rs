//! The native verbs back end.
