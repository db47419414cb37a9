//! The results as Markdown tables, aligned so that they also read well in a terminal.

use crate::results::{Figure, Role, Table, escaped, shown};
use crate::sections::Kind;

pub fn section(table: &Table) -> String {
    let mut text = format!("\n### {}\n", table.title);
    if !table.columns.is_empty() {
        text += &format!("\n{}", aligned(&cells(table)));
    }
    for (column, cause) in &table.failures {
        text +=
            &format!("\nA run of {} failed: {}.\n", escaped(&table.columns[*column].name), escaped(cause));
    }
    for omission in &table.left_out {
        text += &format!("\n{}.\n", escaped(omission));
    }
    text
}

/// The header, a line for each row, and a line for each row's ratios to the unit.
///
/// Every figure is a time. A table of applications shows rates instead, so all of its ratios are better when higher.
fn cells(table: &Table) -> Vec<Vec<String>> {
    let shows_rates = matches!(table.kind, Kind::Applications(_));
    let baseline = table.columns_of(Role::Baseline).next().map(|column| column.name.as_str());
    let has_rival = table.columns_of(Role::Rival).next().is_some();
    let mut header = vec!["Row".to_owned()];
    header.extend(table.columns.iter().map(|column| escaped(&column.name)));
    header.extend(baseline.map(|name| format!("× {name}")));
    header.extend(has_rival.then(|| "× better".to_owned()));
    header.extend((has_rival && shows_rates).then(|| "Plain × better".to_owned()));
    header.extend(table.columns_of(Role::OtherBuild).map(|column| format!("× {}", escaped(&column.name))));

    let ratio = |ratio: Option<f64>| ratio.map(shown).unwrap_or_default();
    let time_ratio =
        |times: Option<f64>| ratio(times.map(|times| if shows_rates { times.recip() } else { times }));
    let with_spread = |figure: &Figure| with_spread(figure, shows_rates);
    let mut lines = vec![header];
    for row in &table.rows {
        let mut cells = vec![format!("`{}`", row.name)];
        cells.extend(row.figures.iter().map(|figure| figure.as_ref().map(with_spread).unwrap_or_default()));
        cells.extend(baseline.map(|_| time_ratio(row.times_baseline)));
        cells.extend(has_rival.then(|| ratio(row.times_better)));
        cells.extend((has_rival && shows_rates).then(|| ratio(row.baseline_times_better)));
        cells.extend(row.times_other_builds.iter().copied().map(time_ratio));
        lines.push(cells);
    }
    if let Some(unit) = table.unit {
        let divisor = baseline.map_or(format!("`{unit}`"), str::to_owned);
        for row in table.rows.iter().filter(|row| baseline.is_some() || row.name != unit) {
            let mut cells = vec![format!("`{}` / {divisor}", row.name)];
            cells.extend(row.times_unit.iter().copied().map(ratio));
            cells.resize(lines[0].len(), String::new());
            lines.push(cells);
        }
    }
    lines
}

/// As a rate, nanoseconds for each item become millions of items a second.
fn with_spread(figure: &Figure, as_rate: bool) -> String {
    let median = shown(if as_rate { 1e3 / figure.median } else { figure.median });
    match figure.samples.len() {
        1 => median,
        _ => format!("{median} ({:.0}%)", 100.0 * figure.spread),
    }
}

/// The first line is the header; the first column is flush left and the rest flush right.
fn aligned(lines: &[Vec<String>]) -> String {
    let widest = |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines[0].len()).map(widest).collect();
    let line = |cells: &Vec<String>| {
        let rest = cells.iter().zip(&widths).skip(1).map(|(cell, &width)| format!(" {cell:>width$} |"));
        format!("| {:<width$} |{}\n", cells[0], rest.collect::<String>(), width = widths[0])
    };
    let mut rule: Vec<String> = widths.iter().map(|&width| format!("{:->width$}", ":")).collect();
    rule[0] = "-".repeat(widths[0]);
    [&lines[0], &rule].into_iter().chain(&lines[1..]).map(line).collect()
}
