//! Builds the programs, and runs the contenders of a section in turn.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::library::{Library, compile};
use crate::process;
use crate::results::{Column, Role, Table};
use crate::sections::{Kind, Layout, Section};

pub struct Runner {
    /// Tally first.
    pub libraries: Vec<Library>,
    pub runs: usize,
    pub time_limit: Duration,
    pub programs: tempfile::TempDir,
}

/// A command that gives figures for a column.
struct Trial {
    column: usize,
    command: Command,
    /// The row whose figure is the command's own duration, in milliseconds.
    timed_as: Option<&'static str>,
}

#[derive(Default)]
struct Plan {
    columns: Vec<Column>,
    trials: Vec<Trial>,
}

impl Plan {
    fn add(&mut self, name: &str, role: Role, command: Command, timed_as: Option<&'static str>) {
        let column = self.columns.iter().position(|column| column.name == name).unwrap_or_else(|| {
            self.columns.push(Column { name: name.to_owned(), role });
            self.columns.len() - 1
        });
        self.trials.push(Trial { column, command, timed_as });
    }
}

impl Runner {
    pub fn measure(&self, section: &'static Section, rows: &[&'static str]) -> Result<Table> {
        let Plan { columns, mut trials } = self.plan(section, rows)?;
        let mut samples: BTreeMap<(String, usize), Vec<f64>> = BTreeMap::new();
        let mut failures = Vec::new();
        for run in 1..=self.runs {
            eprintln!("{}: run {run} of {}", section.name, self.runs);
            for Trial { column, command, timed_as } in &mut trials {
                let finished = process::run(command, self.time_limit)?;
                let mut figures = worst_figures(&finished.stdout);
                match finished.failure {
                    None => figures.extend(timed_as.map(|row| (row, finished.elapsed.as_secs_f64() * 1e3))),
                    Some(failure) => {
                        eprintln!("{command:?}: {failure}");
                        failures.push((*column, failure.lines().next().unwrap_or("").to_owned()));
                    }
                }
                for (row, figure) in figures {
                    samples.entry((row.to_owned(), *column)).or_default().push(figure);
                }
            }
            // Rotate the order, so that no contender is always the first to run.
            trials.rotate_left(1);
        }
        Ok(Table::new(section, rows, columns, samples, failures))
    }

    fn plan(&self, section: &Section, rows: &[&'static str]) -> Result<Plan> {
        let mut plan = Plan::default();
        match section.kind {
            Kind::Operations(layout) => {
                let mut floor = Command::new(self.built("floor", "floor", || Command::new("cc"))?);
                floor.arg(section.name).args(rows);
                plan.add("Floor", Role::Baseline, floor, None);
                for (index, library, role) in self.libraries_in(layout) {
                    plan.add(&library.name, role, self.job(index, layout, "operations", rows)?, None);
                }
                for trial in plan.trials.iter_mut().filter(|_| matches!(layout, Layout::Oversubscribed(_))) {
                    process::confine_to_two_processors(&mut trial.command)?;
                }
            }
            Kind::Rust(layout) => {
                plan.add("C", Role::Baseline, self.job(0, layout, "operations", rows)?, None);
                let mut rust = self.libraries[0].launcher(layout);
                rust.arg(std::env::current_exe()?).args(["--as-pe", "--rows", &rows.join(",")]);
                plan.add("Rust", Role::Subject, rust, None);
            }
            Kind::Threads(layout) => {
                let doubled = match layout {
                    Layout::Tcp(pes) => Layout::Tcp(2 * pes),
                    Layout::Node(pes) | Layout::Oversubscribed(pes) => Layout::Node(2 * pes),
                };
                for row in rows {
                    plan.add("PEs", Role::Baseline, self.job(0, doubled, "threads", &["1", row])?, None);
                    for (index, library, role) in
                        self.libraries_in(layout).filter(|(_, library, _)| library.is_tally())
                    {
                        let mut threads = library.launcher(layout);
                        threads
                            .args(["--bind-to", "none"])
                            .arg(self.program(index, "threads")?)
                            .args(["2", row]);
                        plan.add(if index == 0 { "Threads" } else { &library.name }, role, threads, None);
                    }
                }
            }
            Kind::Footprint => rows.iter().try_for_each(|row| self.footprint(&mut plan, row))?,
        }
        Ok(plan)
    }

    /// The row's name says what is measured and in which layout.
    fn footprint(&self, plan: &mut Plan, row: &'static str) -> Result<()> {
        let is_large = row.contains("_256_");
        let layout =
            if row.contains("_tcp_") { Layout::Tcp(2) } else { Layout::Node(if is_large { 256 } else { 2 }) };
        let is_timed = row.starts_with("hello_");
        let arguments: &[&str] = if is_timed { &[] } else { &[row] };
        // So many PEs of another library could exhaust the machine's memory.
        for (index, library, role) in
            self.libraries_in(layout).filter(|(_, library, _)| library.is_tally() || !is_large)
        {
            plan.add(
                &library.name,
                role,
                self.job(index, layout, "footprint", arguments)?,
                is_timed.then_some(row),
            );
        }
        Ok(())
    }

    fn libraries_in(&self, layout: Layout) -> impl Iterator<Item = (usize, &Library, Role)> {
        let able = self.libraries.iter().enumerate().filter(move |(_, library)| library.runs_in(layout));
        able.map(|(index, library)| match index {
            0 => (index, library, Role::Subject),
            _ if library.is_tally() => (index, library, Role::OtherBuild),
            _ => (index, library, Role::Rival),
        })
    }

    fn job(&self, library: usize, layout: Layout, source: &str, arguments: &[&str]) -> Result<Command> {
        let mut command = self.libraries[library].launcher(layout);
        command.arg(self.program(library, source)?).args(arguments);
        Ok(command)
    }

    fn program(&self, library: usize, source: &str) -> Result<PathBuf> {
        self.built(&format!("{source}-{library}"), source, || self.libraries[library].compiler())
    }

    fn built(&self, name: &str, source: &str, compiler: impl FnOnce() -> Command) -> Result<PathBuf> {
        let program = self.programs.path().join(name);
        if !Path::exists(&program) {
            compile(compiler(), source, &program)?;
        }
        Ok(program)
    }
}

/// Where several PEs or threads print a row, the greatest figure counts.
fn worst_figures(output: &str) -> BTreeMap<&str, f64> {
    let mut figures: BTreeMap<&str, f64> = BTreeMap::new();
    for (row, figure) in output.lines().filter_map(|line| line.strip_prefix("row ")?.split_once(' ')) {
        if let Ok(figure) = figure.trim().parse::<f64>() {
            figures.entry(row).and_modify(|worst| *worst = worst.max(figure)).or_insert(figure);
        }
    }
    figures
}
