//! Splits the command line at its colons, and turns other launchers' options into those of `oshrun`.

use std::collections::{HashMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgAction, Command, CommandFactory};
use tally_tools::parse_or_exit;

use crate::foreign::{self, Treatment};
use crate::options::{LauncherOption, Options};
use crate::section::Section;
use crate::text_file;

const SEPARATOR: &str = ":";

/// Parses `oshrun`'s arguments. It exits for `--help`, and for mistakes that clap finds.
pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Options> {
    let mut definition = Options::command();
    definition.build();
    let mut reader = Reader {
        definition,
        section_definition: Section::command(),
        unread: words.collect(),
        job: Vec::new(),
        sections: Vec::new(),
        shared: Vec::new(),
        single_values: HashMap::new(),
        section_file: None,
        launcher_options: Vec::new(),
    };
    while reader.read_section()? {}
    let name = || [OsString::from("oshrun")].into_iter();
    let mut sections = reader.sections.into_iter();
    let first = name().chain(reader.job).chain(sections.next().into_iter().flatten());
    let mut options = parse_or_exit::<Options>(first);
    options.launcher_options = reader.launcher_options;
    options.complete(sections.map(|words| parse_or_exit(name().chain(words))).collect())?;
    Ok(options)
}

struct Reader {
    definition: Command,
    section_definition: Command,
    unread: VecDeque<OsString>,
    /// The options that apply to the whole job, collected from all sections and rewritten in clap's spelling.
    job: Vec<OsString>,
    /// The options and the command of each section so far.
    sections: Vec<Vec<OsString>>,
    /// Section options that were given together with `--app` or `-configfile`. They apply to every section in the file.
    shared: Vec<OsString>,
    /// For each job option that takes one value, the section that gave it and the value. This detects conflicts.
    single_values: HashMap<String, (usize, Option<OsString>)>,
    section_file: Option<OsString>,
    launcher_options: Vec<LauncherOption>,
}

impl Reader {
    /// Reads one section, and returns whether another follows.
    fn read_section(&mut self) -> Result<bool> {
        self.sections.push(self.shared.clone());
        self.read_options()?;
        if let Some(path) = self.section_file.take() {
            ensure!(
                self.unread.is_empty() && self.sections.len() == 1,
                "the file {path:?} names the programs; name none on the command line"
            );
            self.unread = sections_in(Path::new(&path)).with_context(|| format!("the file {path:?}"))?;
            self.shared = self.sections[0].clone();
            self.read_options()?;
            ensure!(self.section_file.is_none(), "the file {path:?} names another such file; join them");
        }
        let length = self.unread.iter().position(|word| word == SEPARATOR).unwrap_or(self.unread.len());
        let command = Vec::from_iter(self.unread.drain(..length));
        let is_followed = self.unread.pop_front().is_some();
        if command.is_empty() {
            ensure!(
                !is_followed && self.sections.len() == 1,
                "a lone \":\" must stand between two programs; to pass one as an argument, write sh -c 'exec ./app :'"
            );
        } else {
            self.section().extend(["--".into()].into_iter().chain(command));
        }
        Ok(is_followed)
    }

    fn section(&mut self) -> &mut Vec<OsString> {
        self.sections.last_mut().expect("a section is being read")
    }

    fn read_options(&mut self) -> Result<()> {
        while let Some(word) = self.unread.pop_front_if(|word| word.len() > 1 && word.as_bytes()[0] == b'-') {
            if word == "--" {
                break;
            }
            self.read_option(&word)?;
        }
        Ok(())
    }

    fn read_option(&mut self, word: &OsStr) -> Result<()> {
        let dashes = word.as_bytes().iter().take_while(|&&byte| byte == b'-').count();
        let spelling = &word.as_bytes()[dashes..];
        let (name, attached) = name_and_value(OsStr::from_bytes(spelling));
        let shown = format!("{}{name}", "-".repeat(dashes));
        if let Some(treatment) = foreign::option(&name) {
            return self.treat(&shown, treatment, attached);
        }
        if let Some(option) = self.own_option(&name) {
            let takes_value = option.get_action().takes_values();
            let value = if takes_value { Some(self.value(&shown, attached)?) } else { attached };
            return self.add(&name, value);
        }
        // A value may follow a letter directly, as in `-n4`.
        if let Some(letter) = name.get(..1)
            && dashes == 1
            && self.own_option(letter).is_some_and(|option| option.get_action().takes_values())
        {
            return self.add(letter, Some(OsStr::from_bytes(&spelling[1..]).into()));
        }
        // The option is unknown. Pass it to clap, which refuses it and suggests a similar one.
        self.job.push([OsStr::new("--"), OsStr::from_bytes(spelling)].into_iter().collect());
        Ok(())
    }

    fn value(&mut self, option: &str, attached: Option<OsString>) -> Result<OsString> {
        attached.or_else(|| self.unread.pop_front()).with_context(|| format!("{option} lacks a value"))
    }

    fn values(
        &mut self,
        option: &str,
        mut attached: Option<OsString>,
        count: usize,
    ) -> Result<Vec<OsString>> {
        (0..count).map(|_| self.value(option, attached.take())).collect()
    }

    fn treat(&mut self, option: &str, treatment: Treatment, attached: Option<OsString>) -> Result<()> {
        match treatment {
            Treatment::Flag(own) => self.add_spelled(own, "")?,
            Treatment::Valued(own) => {
                let value = self.value(option, attached)?;
                self.add_spelled(own, value)?;
            }
            Treatment::Each(own) => {
                for item in self.value(option, attached)?.to_string_lossy().split(',') {
                    self.add_spelled(own, item)?;
                }
            }
            Treatment::Variable(own) => {
                let mut assignment = self.value(option, attached)?;
                if !assignment.as_bytes().contains(&b'=') {
                    assignment.extend(["=".into(), self.value(option, None)?]);
                }
                self.add_spelled(own, assignment)?;
            }
            Treatment::Directives(rows) => {
                let list = self.value(option, attached)?;
                for item in list.to_string_lossy().split([',', ':']).filter(|item| !item.is_empty()) {
                    let (name, value) = name_and_value(item.as_ref());
                    let treatment = foreign::directive(rows, &name).with_context(|| {
                        let known = Vec::from_iter(rows.iter().flat_map(|(names, _)| names.split(' ')));
                        format!("{option} {name} is unknown; the directives are {}", known.join(", "))
                    })?;
                    self.treat(&format!("{option} {name}"), treatment, Some(value.unwrap_or_default()))?;
                }
            }
            Treatment::SectionFile => self.section_file = Some(self.value(option, attached)?),
            Treatment::Ignored(count) => drop(self.values(option, attached, count)?),
            Treatment::Passed(count, launchers) => {
                let values = self.values(option, attached, count)?;
                let name = option.trim_start_matches('-').to_owned();
                self.launcher_options.push(LauncherOption { name, values, launchers });
            }
            Treatment::Refused(remedy) => bail!("{option} is not supported; {remedy}"),
        }
        Ok(())
    }

    fn own_option(&self, name: &str) -> Option<&Arg> {
        self.definition.get_arguments().find(|option| {
            let mut words = option.get_long().into_iter().chain(option.get_all_aliases().unwrap_or_default());
            let mut letters =
                option.get_short().into_iter().chain(option.get_all_short_aliases().unwrap_or_default());
            words.any(|word| word == name) || letters.any(|letter| name.chars().eq([letter]))
        })
    }

    /// Adds an option that is written as `name` or `name=value`, with `rest` appended to its value.
    fn add_spelled(&mut self, own: &str, rest: impl AsRef<OsStr>) -> Result<()> {
        let (name, value) = name_and_value(own.as_ref());
        self.add(&name, value.map(|start| [&start, rest.as_ref()].into_iter().collect()))
    }

    /// Records one of `oshrun`'s own options, for the current section or for the whole job.
    fn add(&mut self, name: &str, value: Option<OsString>) -> Result<()> {
        let option = self.own_option(name).expect("the name is that of an option").clone();
        // Keep `-h` as it is, because it prints a shorter help than `--help`.
        let long = option.get_long().filter(|_| name != "h");
        let spelling = long.map_or(format!("-{name}"), |long| format!("--{long}"));
        let mut word = OsString::from(&spelling);
        word.extend(value.iter().flat_map(|value| [OsStr::new("="), value]));
        if self.section_definition.get_arguments().any(|own| own.get_id() == option.get_id()) {
            self.section().push(word);
            return Ok(());
        }
        if matches!(option.get_action(), ArgAction::Set) {
            let section = self.sections.len();
            let earlier = self.single_values.insert(spelling.clone(), (section, value.clone()));
            ensure!(
                earlier.is_none_or(|(its_section, its_value)| its_section == section || its_value == value),
                "{spelling} applies to the whole job, and two sections give it different values; give it once"
            );
        }
        self.job.push(word);
        Ok(())
    }
}

fn name_and_value(word: &OsStr) -> (String, Option<OsString>) {
    let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    (parts.next().unwrap_or_default().to_string_lossy().into_owned(), parts.next().map(OsString::from))
}

/// The words of a file for `--app` or `-configfile`, with a colon between its lines.
fn sections_in(path: &Path) -> Result<VecDeque<OsString>> {
    let mut sections = Vec::new();
    for (number, line) in (1..).zip(text_file::read_lines(path)?) {
        let words = shlex::split(&line).filter(|_| !line.contains('\0'));
        let mut words = words.with_context(|| format!("line {number} is malformed; close its quotes"))?;
        // Files for Hydra often end their lines with the colon too.
        words.pop_if(|word| word == SEPARATOR);
        sections.extend((!words.is_empty()).then_some(words));
    }
    ensure!(!sections.is_empty(), "no program is named; write lines such as: -np 2 ./app");
    Ok(sections.join(&SEPARATOR.to_owned()).into_iter().map(OsString::from).collect())
}
