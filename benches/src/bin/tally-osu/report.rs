//! A benchmark's results, in OSU's table layout or as JSON.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use tally::World;

use crate::options::{Accelerator, Options};
use crate::placement::Placement;

const FIELD_WIDTH: usize = 20;

#[derive(Clone, Copy)]
pub struct Column {
    pub title: &'static str,
    pub key: &'static str,
    pub title_width: usize,
    pub width: usize,
    pub decimals: usize,
}

impl Column {
    pub const SIZE: Self = Self::label("# Size", "size", 10);
    pub const LATENCY: Self = Self::microseconds("Latency (us)", "latency_us");

    pub const fn label(title: &'static str, key: &'static str, width: usize) -> Self {
        Self { title, key, title_width: width, width, decimals: 0 }
    }

    pub const fn figure(title: &'static str, key: &'static str) -> Self {
        Self { decimals: 2, ..Self::label(title, key, FIELD_WIDTH) }
    }

    /// OSU's two decimals would round most of these times to nothing.
    pub const fn microseconds(title: &'static str, key: &'static str) -> Self {
        Self { decimals: 4, ..Self::figure(title, key) }
    }
}

/// How a row was measured.
#[derive(Clone, Copy)]
pub struct Run {
    pub iterations: u64,
    pub is_valid: bool,
}

pub struct Report<'a> {
    world: &'a World,
    options: &'a Options,
    name: &'static str,
    title: &'static str,
    /// The left-aligned first column, which the barrier's table lacks.
    label: Option<Column>,
    columns: Vec<Column>,
    rows: Vec<Map<String, Value>>,
    is_valid: bool,
}

impl<'a> Report<'a> {
    pub fn new(world: &'a World, options: &'a Options, name: &'static str, title: &'static str) -> Self {
        Self {
            world,
            options,
            name,
            title,
            label: None,
            columns: Vec::new(),
            rows: Vec::new(),
            is_valid: true,
        }
    }

    pub fn begin(&mut self, notes: &str, label: Option<Column>, columns: &[Column]) {
        (self.label, self.columns) = (label, columns.to_vec());
        let suffix = match self.options.accelerator {
            None => " ",
            Some(Accelerator::Cuda) => "-CUDA ",
            Some(Accelerator::Neuron) => "-NEURON ",
        };
        let title = self.title.replacen(' ', suffix, 1);
        let mut text = format!("# OSU {title} Test (Tally v{})\n{notes}", env!("CARGO_PKG_VERSION"));
        text.extend(label.map(|Column { title, title_width, .. }| format!("{title:<title_width$}")));
        text.extend(columns.iter().map(|Column { title, title_width, .. }| format!("{title:>title_width$}")));
        self.print_table_line(text, "Validation");
    }

    /// Like [`Self::begin`], for a benchmark between pairs of PEs, whose header says where their buffers are.
    pub fn begin_paired(&mut self, notes: &str, label: Column, columns: &[Column]) {
        let mut notes = notes.to_owned();
        if self.options.accelerator.is_some() {
            let [first, second] = self.options.placements().map(Placement::describe);
            notes += &format!("# Rank 0 Memory on {first} and Rank 1 Memory on {second}\n");
        }
        self.begin(&notes, Some(label), columns);
    }

    /// Begins the table of a port of an MPI benchmark.
    pub fn begin_one_sided(&mut self, datatype: &str, column: Column) {
        let notes = format!(
            "# Window creation: symmetric heap\n# Synchronization: counter\n# Datatype: {datatype}.\n"
        );
        self.begin_paired(&notes, Column::SIZE, &[column]);
    }

    /// Figures beyond the table's columns are dropped.
    pub fn row(&mut self, label: impl Into<Value>, figures: &[f64], run: Run) {
        let (mut text, mut row) = (String::new(), Map::new());
        if let Some(Column { key, width, .. }) = self.label {
            let label: Value = label.into();
            text += &format!("{:<width$}", label.as_str().map_or_else(|| label.to_string(), str::to_owned));
            row.insert(key.to_owned(), label);
        }
        for (&Column { key, width, decimals, .. }, figure) in self.columns.iter().zip(figures) {
            text += &format!("{figure:>width$.decimals$}");
            row.insert(key.to_owned(), json!(figure));
        }
        row.insert("iterations".to_owned(), json!(run.iterations));
        row.extend(self.options.validate.then(|| ("valid".to_owned(), json!(run.is_valid))));
        self.print_table_line(text, if run.is_valid { "Pass" } else { "Fail" });
        self.rows.push(row);
        self.is_valid &= run.is_valid;
    }

    pub fn finish(self) -> Result<()> {
        if self.options.json {
            let (name, pes, nodes) = (self.name, self.world.n_pes(), self.world.n_nodes());
            self.print(
                &json!({"format": 1, "benchmark": name, "pes": pes, "nodes": nodes, "rows": self.rows})
                    .to_string(),
            );
        }
        ensure!(self.is_valid, "{} failed validation: wrong data arrived", self.name);
        Ok(())
    }

    fn print_table_line(&self, mut text: String, validation: &str) {
        text.extend(self.options.validate.then(|| format!("{validation:>FIELD_WIDTH$}")));
        if !self.options.json {
            self.print(&text);
        }
    }

    fn print(&self, line: &str) {
        // Only this PE knows of the error, so it cannot be returned.
        if self.world.pe() == 0
            && let Err(error) = writeln!(io::stdout(), "{line}")
        {
            eprintln!("tally-osu: PE 0 cannot print its results: {error}");
            self.world.exit_all(1);
        }
    }
}
