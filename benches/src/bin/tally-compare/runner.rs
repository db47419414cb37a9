//! Builds the programs, and runs the contenders of a section in turn.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::apps::{Contender, Form};
use crate::library::{Library, compile};
use crate::process;
use crate::results::{Column, Role, Table};
use crate::sections::{Kind, LINK_COUNTS, Layout, Links, Section};

/// Tally's own TCP, which the ratios are about, and libfabric's.
const FABRICS: [&str; 2] = ["tcp", "ofi:tcp"];

pub struct Runner {
    /// Tally first.
    pub libraries: Vec<Library>,
    pub runs: usize,
    pub time_limit: Duration,
    /// The applications use tiny sizes.
    pub is_quick: bool,
    pub programs: tempfile::TempDir,
}

/// A command that gives figures for a column.
struct Trial {
    column: usize,
    command: Command,
    reading: Reading,
}

/// Where a trial's figures come from.
#[derive(Clone, Copy)]
enum Reading {
    /// The rows that the command prints.
    Printed,
    /// The one figure that the command prints belongs to this row.
    PrintedAs(&'static str),
    /// This row's figure is the command's own duration, in milliseconds.
    TimedAs(&'static str),
}

#[derive(Default)]
struct Plan {
    columns: Vec<Column>,
    trials: Vec<Trial>,
    /// What cannot run on this machine, and why.
    left_out: Vec<String>,
}

impl Plan {
    fn add(&mut self, name: &str, role: Role, command: Command, reading: Reading) {
        let column = self.columns.iter().position(|column| column.name == name).unwrap_or_else(|| {
            self.columns.push(Column { name: name.to_owned(), role });
            self.columns.len() - 1
        });
        self.trials.push(Trial { column, command, reading });
    }
}

impl Runner {
    pub fn measure(&self, section: &'static Section, rows: &[&'static str]) -> Result<Table> {
        let Plan { columns, mut trials, left_out } = self.plan(section, rows)?;
        let mut samples: BTreeMap<(String, usize), Vec<f64>> = BTreeMap::new();
        let mut failures = Vec::new();
        let runs = if trials.is_empty() { 0 } else { self.runs };
        for run in 1..=runs {
            eprintln!("{}: run {run} of {}", section.name, self.runs);
            for Trial { column, command, reading } in &mut trials {
                let finished = process::run(command, self.time_limit)?;
                let mut figures = worst_figures(&finished.stdout);
                match *reading {
                    Reading::PrintedAs(row) => {
                        figures = figures.into_values().map(|figure| (row, figure)).collect()
                    }
                    Reading::TimedAs(row) if finished.failure.is_none() => {
                        figures.insert(row, finished.elapsed.as_secs_f64() * 1e3);
                    }
                    Reading::Printed | Reading::TimedAs(_) => {}
                }
                if let Some(failure) = finished.failure {
                    eprintln!("{command:?}: {failure}");
                    failures.push((*column, failure.lines().next().unwrap_or("").to_owned()));
                }
                for (row, figure) in figures {
                    samples.entry((row.to_owned(), *column)).or_default().push(figure);
                }
            }
            // Rotate the order, so that no contender is always the first to run.
            trials.rotate_left(1);
        }
        Ok(Table { left_out, ..Table::new(section, rows, columns, samples, failures) })
    }

    fn plan(&self, section: &Section, rows: &[&'static str]) -> Result<Plan> {
        let mut plan = Plan::default();
        match section.kind {
            Kind::Operations(layout) => {
                self.floor(&mut plan, section, rows)?;
                for (index, library, role) in self.libraries_in(layout) {
                    plan.add(
                        &library.name,
                        role,
                        self.job(index, layout, "operations", rows)?,
                        Reading::Printed,
                    );
                }
                for trial in plan.trials.iter_mut().filter(|_| matches!(layout, Layout::Oversubscribed(_))) {
                    process::confine_to_two_processors(&mut trial.command)?;
                }
            }
            Kind::Rust(layout) => {
                plan.add("C", Role::Baseline, self.job(0, layout, "operations", rows)?, Reading::Printed);
                let mut rust = self.libraries[0].launcher(layout);
                rust.arg(std::env::current_exe()?).args(["--as-pe", "--rows", &rows.join(",")]);
                plan.add("Rust", Role::Subject, rust, Reading::Printed);
            }
            Kind::Threads(layout) => {
                let doubled = match layout {
                    Layout::Tcp(pes) => Layout::Tcp(2 * pes),
                    Layout::FarApart(_) => unreachable!("distant nodes hold one PE each"),
                    Layout::Node(pes) | Layout::Oversubscribed(pes) => Layout::Node(2 * pes),
                };
                for row in rows {
                    plan.add(
                        "PEs",
                        Role::Baseline,
                        self.job(0, doubled, "threads", &["1", row])?,
                        Reading::Printed,
                    );
                    for (index, library, role) in
                        self.libraries_in(layout).filter(|(_, library, _)| library.is_tally())
                    {
                        let mut threads = library.launcher(layout);
                        threads
                            .args(["--bind-to", "none"])
                            .arg(self.program(index, "threads")?)
                            .args(["2", row]);
                        plan.add(
                            if index == 0 { "Threads" } else { &library.name },
                            role,
                            threads,
                            Reading::Printed,
                        );
                    }
                }
            }
            Kind::Patterns(layout) => {
                if let Some(fabrics) = self.fabrics_in(&mut plan, layout)? {
                    self.patterns(&mut plan, (layout, fabrics), rows, Reading::Printed, |_| true)?;
                }
            }
            Kind::Striping(links) => {
                if let Some(fabrics) = self.fabrics_in(&mut plan, Layout::FarApart(links))? {
                    for (row, count) in LINK_COUNTS.into_iter().filter(|(row, _)| rows.contains(row)) {
                        let layout = Layout::FarApart(Links { count, ..links });
                        self.patterns(
                            &mut plan,
                            (layout, fabrics),
                            &["put_16m"],
                            Reading::PrintedAs(row),
                            |_| true,
                        )?;
                    }
                }
            }
            Kind::Polling => {
                self.floor(&mut plan, section, rows)?;
                let layout = Layout::Tcp(2);
                if let Some(fabrics) = self.fabrics_in(&mut plan, layout)? {
                    self.patterns(&mut plan, (layout, fabrics), rows, Reading::Printed, Library::is_tally)?;
                }
            }
            Kind::Footprint => rows.iter().try_for_each(|row| self.footprint(&mut plan, row))?,
            Kind::Applications(layout) => {
                for row in rows {
                    self.application(&mut plan, layout, row, &[], Form::of_applications)?;
                }
            }
            Kind::Alltoallv(layout) => {
                self.application(&mut plan, layout, "alltoallv", rows, Form::of_alltoallv)?
            }
        }
        Ok(plan)
    }

    /// Adds a program of `benches/apps` in each of each library's `forms`.
    fn application(
        &self,
        plan: &mut Plan,
        layout: Layout,
        source: &str,
        arguments: &[&str],
        forms: fn(&Library, Role) -> Vec<Contender>,
    ) -> Result<()> {
        for (index, library, role) in self.libraries_in(layout) {
            for (form, column, role) in forms(library, role) {
                let program = self.programs.path().join(format!("{source}-{form:?}-{index}"));
                match form.build(library, source, program) {
                    Ok(program) => {
                        let mut job = library.launcher(layout);
                        job.arg(program).args(self.is_quick.then_some("-q")).args(arguments);
                        plan.add(&column, role, job, Reading::Printed);
                    }
                    // An older Tally lacks the extensions, and an Open MPI may be installed without its mpicc.
                    Err(cause) if index > 0 && form != Form::Plain => {
                        eprintln!("{cause:#}");
                        plan.left_out
                            .push(format!("{column} is left out of {source}, which does not build with it"));
                    }
                    Err(cause) => return Err(cause),
                }
            }
        }
        Ok(())
    }

    fn floor(&self, plan: &mut Plan, section: &Section, rows: &[&str]) -> Result<()> {
        let mut floor = Command::new(self.built("floor", "floor", || Command::new("cc"))?);
        floor.arg(section.name).args(rows);
        plan.add("Floor", Role::Baseline, floor, Reading::Printed);
        Ok(())
    }

    /// The fabrics that Tally can use in `layout`, or `None` if this machine cannot make that layout.
    fn fabrics_in(&self, plan: &mut Plan, layout: Layout) -> Result<Option<&'static [&'static str]>> {
        if let Layout::FarApart(links) = layout
            && let Some(obstacle) = links.obstacle()?
        {
            plan.left_out.push(format!("This section is left out: {obstacle}"));
            return Ok(None);
        }
        let mut hello = self.job(0, Layout::Tcp(2), "footprint", &[])?;
        let Some(complaint) =
            process::run(hello.env("TALLY_FABRIC", FABRICS[1]), self.time_limit)?.complaint()
        else {
            return Ok(Some(&FABRICS));
        };
        plan.left_out.push(format!("{} is left out: {complaint}", FABRICS[1]));
        Ok(Some(&FABRICS[..1]))
    }

    /// Adds `patterns.c` with each library that `takes_part`. A build of Tally has a column for each fabric.
    fn patterns(
        &self,
        plan: &mut Plan,
        (layout, fabrics): (Layout, &[&str]),
        rows: &[&str],
        reading: Reading,
        takes_part: fn(&Library) -> bool,
    ) -> Result<()> {
        for (index, library, role) in self.libraries_in(layout).filter(|(_, library, _)| takes_part(library))
        {
            if !library.is_tally() {
                plan.add(&library.name, role, self.job(index, layout, "patterns", rows)?, reading);
                continue;
            }
            for &fabric in fabrics {
                let mut job = self.job(index, layout, "patterns", rows)?;
                job.env("TALLY_FABRIC", fabric);
                let role = match role {
                    _ if fabric == FABRICS[0] => role,
                    Role::Subject => Role::OtherFabric,
                    _ => Role::OtherBuildAndFabric,
                };
                plan.add(&format!("{}, {fabric}", library.name), role, job, reading);
            }
        }
        Ok(())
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
                if is_timed { Reading::TimedAs(row) } else { Reading::Printed },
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
            compile(compiler(), &format!("c/{source}"), &program)?;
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
