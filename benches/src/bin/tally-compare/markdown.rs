//! The results as Markdown tables, aligned so that they also read well in a terminal.

use crate::results::{Figure, Role, Row, Table, escaped, shown};
use crate::sections::Target;

pub fn section(table: &Table) -> String {
    let baseline: Option<&str> = table.column(Role::Baseline).map(|column| column.name.as_str());
    let has_rival: bool = table.column(Role::Rival).is_some();
    let mut header: Vec<String> = vec!["Row".to_owned()];
    header.extend(table.columns.iter().map(|column| escaped(&column.name)));
    header.extend(baseline.map(|name| format!("× {name}")));
    header.extend(has_rival.then(|| "× better".to_owned()));
    header.extend(["Target", "Met"].map(str::to_owned));

    let ratio = |ratio: Option<f64>| ratio.map(shown).unwrap_or_default();
    let mut lines: Vec<Vec<String>> = vec![header];
    for row in &table.rows {
        let mut cells: Vec<String> = vec![format!("`{}`", row.name)];
        cells.extend(row.figures.iter().map(|figure| figure.as_ref().map(with_spread).unwrap_or_default()));
        cells.extend(baseline.map(|_| ratio(row.times_baseline)));
        cells.extend(has_rival.then(|| ratio(row.times_better)));
        cells.extend(target_and_verdict(row, baseline.unwrap_or_default()));
        lines.push(cells);
    }
    let failures = table.failures.iter().map(|(column, cause)| {
        format!("\nA run of {} failed: {}.\n", escaped(&table.columns[*column].name), escaped(cause))
    });
    format!("\n### {}\n\n{}{}", table.title, aligned(&lines), failures.collect::<String>())
}

pub fn summary(tables: &[Table]) -> String {
    let rows = || tables.iter().flat_map(|table| table.rows.iter().map(move |row| (table.name, row)));
    let targets: usize = rows().filter(|(_, row)| !matches!(row.target, Target::None)).count();
    let met: usize = rows().filter(|(_, row)| row.is_met == Some(true)).count();
    let missed = rows()
        .filter(|(_, row)| row.is_met == Some(false))
        .map(|(table, row)| format!("{table} `{}`", row.name));
    let missed: String = missed.collect::<Vec<String>>().join(", ");
    format!(
        "\n{met} of {targets} targets are met.{}\n",
        if missed.is_empty() { missed } else { format!(" Missed: {missed}.") }
    )
}

fn with_spread(figure: &Figure) -> String {
    match figure.samples.len() {
        1 => shown(figure.median),
        _ => format!("{} ({:.0}%)", shown(figure.median), 100.0 * figure.spread),
    }
}

fn target_and_verdict(row: &Row, baseline: &str) -> [String; 2] {
    let target: String = match row.target {
        Target::None => return Default::default(),
        Target::Near(most) => format!("≤ {most} × {baseline}"),
        Target::Faster(1.0) => "no slower".to_owned(),
        Target::Faster(least) => format!("{least} × faster"),
        Target::AtMost(most) => format!("≤ {most}"),
    };
    [target, row.is_met.map_or("unknown", |is_met| if is_met { "yes" } else { "**no**" }).to_owned()]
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
