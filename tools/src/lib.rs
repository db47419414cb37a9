//! What Tally's tools share. It is not a stable interface.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use clap::error::ErrorKind;
use clap::{Command, Parser};

/// How many characters a long message keeps at each end.
const MESSAGE_END: usize = 400;

/// Joins words so that a shell reads them back unchanged.
pub fn shell_line(words: impl IntoIterator<Item: AsRef<OsStr>>) -> Vec<u8> {
    words.into_iter().map(|word| quoted(word.as_ref().as_bytes())).collect::<Vec<Vec<u8>>>().join(&b' ')
}

fn quoted(word: &[u8]) -> Vec<u8> {
    // shlex would quote some of these characters too, but build systems split the output of `--showme` at spaces
    // and do not remove quotes.
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"+,-./:=@_".contains(byte);
    if !word.is_empty() && word.iter().all(is_plain) {
        return word.to_vec();
    }
    shlex::bytes::try_quote(word).expect("arguments and paths hold no NUL").into_owned()
}

/// Cuts the middle out of a text of more than `2 * kept` characters.
pub fn abridged(text: &str, kept: usize) -> String {
    let omitted = text.chars().count().saturating_sub(2 * kept);
    if omitted == 0 {
        return text.to_owned();
    }
    let head = String::from_iter(text.chars().take(kept));
    let tail = String::from_iter(text.chars().skip(kept + omitted));
    format!("{head}[... {omitted} more characters ...]{tail}")
}

/// Formats a tool's message as a line. A message may quote any amount of the user's text, so a long one keeps only
/// its start, which names the subject, and its end, which has the remedy.
pub fn message_line(tool: &str, message: impl Display) -> String {
    format!("{tool}: {}\n", abridged(&message.to_string(), MESSAGE_END))
}

/// Prints a message on standard error. Unlike `eprintln!`, it does not panic if the write fails.
pub fn report(tool: &str, message: impl Display) {
    let _ = io::stderr().write_all(message_line(tool, message).as_bytes());
}

/// Parses a command line, or exits as clap does but with a message of bounded length.
pub fn parse_or_exit<T: Parser>(words: impl IntoIterator<Item = OsString>) -> T {
    T::try_parse_from(words).unwrap_or_else(|error| {
        if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
            error.exit();
        }
        let _ = io::stderr().write_all(abridged(&error.to_string(), MESSAGE_END).as_bytes());
        std::process::exit(error.exit_code())
    })
}

/// Prints the manual page and exits if the only argument is `--man-page`, which `make build` passes.
pub fn serve_man_page(definition: impl FnOnce() -> Command) {
    if std::env::args_os().skip(1).eq(["--man-page"]) {
        let written = clap_mangen::Man::new(definition()).render(&mut io::stdout());
        std::process::exit(written.is_err().into());
    }
}
