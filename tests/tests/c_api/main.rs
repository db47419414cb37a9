//! The C library's symbols, headers, profiling interface, extensions and answers to bad input.

mod alltoallv;
mod constants;
mod extensions;
mod heap;
mod inlining;
mod mailboxes;
mod misuse;
mod symbols;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use regex_lite::Regex;
use tally_tests::{Job, compile_c, has_program, repository, run, staged};

const LIMIT: Duration = Duration::from_secs(120);
