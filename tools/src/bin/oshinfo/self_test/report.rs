//! What the test tells: a short form on standard output, and everything in a file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use tally::raw::settings;

use super::counted;

/// How many lines of a list go to standard output.
const SHOWN_LINES: usize = 12;

/// Only PE 0 has a file. On other PEs, every method does nothing.
pub struct Report {
    file: Option<PathBuf>,
    text: String,
    /// What only the file holds.
    details: String,
    faults: usize,
    outliers: usize,
}

impl Report {
    pub fn new(file: Option<&Path>) -> Self {
        let text = format!("Self-test of {}\n", humantime::format_rfc3339_seconds(SystemTime::now()));
        let mut report =
            Self { file: file.map(Path::to_owned), text, details: String::new(), faults: 0, outliers: 0 };
        let described = settings::describe();
        let values = described.lines().filter(|line| !line.starts_with(' ')).map(str::to_owned);
        report.detail("Settings on PE 0", values.chain(provider_variables()));
        report
    }

    /// Saves what is known so far, since the runtime may end the job within the step.
    pub fn begin(&self, step: &str) {
        // `finish` reports a file that cannot be written.
        let _ =
            self.save(&format!("\nUNFINISHED: the job ended while {step}. Its standard error says why.\n"));
    }

    fn save(&self, ending: &str) -> io::Result<()> {
        self.file
            .as_ref()
            .map_or(Ok(()), |file| fs::write(file, [&self.text, ending, &self.details].concat()))
    }

    pub fn tell(&mut self, text: &str) -> Result<()> {
        if self.file.is_some() {
            self.text += &format!("{text}\n");
            writeln!(io::stdout(), "{text}")?;
        }
        Ok(())
    }

    /// Tells the first `shown` lines, and leaves the rest to the file.
    pub fn tell_first(&mut self, shown: usize, lines: &[String]) -> Result<()> {
        let (first, rest) = lines.split_at(shown.min(lines.len()));
        first.iter().try_for_each(|line| self.tell(line))?;
        if self.file.is_some() && !rest.is_empty() {
            self.text += &format!("{}\n", rest.join("\n"));
            writeln!(io::stdout(), "  and {} more, which the report lists", rest.len())?;
        }
        Ok(())
    }

    pub fn list(&mut self, label: &str, items: Vec<String>) -> Result<()> {
        let lines: Vec<String> = items.iter().map(|item| format!("{label}{item}")).collect();
        self.tell_first(SHOWN_LINES, &lines)
    }

    pub fn faults(&mut self, faults: Vec<String>) -> Result<()> {
        self.faults += faults.len();
        self.list("FAULT: ", faults)
    }

    pub fn outliers(&mut self, outliers: Vec<String>) -> Result<()> {
        self.outliers += outliers.len();
        self.list("Outlier: ", outliers)
    }

    pub fn detail(&mut self, title: &str, lines: impl Iterator<Item = String>) {
        if self.file.is_some() {
            self.details += &format!("\n{title}:\n");
            self.details.extend(lines.map(|line| format!("  {line}\n")));
        }
    }

    pub fn finish(&mut self) -> Result<()> {
        let Some(file) = self.file.clone() else { return Ok(()) };
        self.tell(&format!(
            "\nFound {} and {}.",
            counted(self.faults, "fault"),
            counted(self.outliers, "outlier")
        ))?;
        match self.save("") {
            Ok(()) => writeln!(io::stdout(), "The report is in {}.", file.display())?,
            Err(cause) => tally_tools::report(
                "oshinfo",
                format_args!(
                    "warning: cannot write {}: {cause}; name another file with --report",
                    file.display()
                ),
            ),
        }
        Ok(())
    }

    pub fn verdict(&self) -> Result<()> {
        ensure!(
            self.file.is_none() || self.faults == 0,
            "the self-test found {}",
            counted(self.faults, "fault")
        );
        Ok(())
    }
}

/// The user's settings of libfabric, except the keys that keep jobs apart.
fn provider_variables() -> impl Iterator<Item = String> {
    std::env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok().filter(|name| name.starts_with("FI_"))?;
        let is_secret = ["UUID", "KEY", "AUTH"].iter().any(|word| name.contains(word));
        Some(if is_secret { format!("{name} is set") } else { format!("{name} = {value:?}") })
    })
}
