//! What Tally's tools share. It is not a stable interface.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// Joins words so that a shell reads them back unchanged.
pub fn shell_line(words: impl IntoIterator<Item: AsRef<OsStr>>) -> Vec<u8> {
    words.into_iter().map(|word| quoted(word.as_ref().as_bytes())).collect::<Vec<Vec<u8>>>().join(&b' ')
}

fn quoted(word: &[u8]) -> Vec<u8> {
    // shlex would quote these too, and build systems split `--showme` at spaces without unquoting.
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"+,-./:=@_".contains(byte);
    if !word.is_empty() && word.iter().all(is_plain) {
        return word.to_vec();
    }
    shlex::bytes::try_quote(word).expect("arguments and paths hold no NUL").into_owned()
}
