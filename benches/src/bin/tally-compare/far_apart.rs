//! Starts launchers on the two distant nodes that `far-apart/run.sh` makes.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::process;
use crate::sections::Links;

/// The nodes' addresses on the first link.
pub const HOSTS: &str = "10.0.1.1,10.0.1.2";

impl Links {
    /// A command that runs `launcher` on the first node.
    pub fn command(self, launcher: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/far-apart/run.sh"));
        command.args([&self.count.to_string(), &self.delay_us.to_string(), self.rate.unwrap_or("none")]);
        command.arg(launcher);
        command
    }

    /// The links' interfaces, joined by commas.
    pub fn devices(self) -> String {
        (1..=self.count).map(|link| format!("link{link}")).collect::<Vec<_>>().join(",")
    }

    /// Why these links cannot be made here, if they cannot.
    pub fn obstacle(self) -> Result<Option<String>> {
        Ok(process::run(&mut self.command("true"), Duration::from_secs(60))?.complaint())
    }
}
