//! Medians, spreads and ratios.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::sections::{Kind, Section};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// This build of Tally, which every ratio is about.
    Subject,
    /// The section's yardstick: the machine's floor, the C API, separate PEs, or Tally without its extensions.
    Baseline,
    /// Another OpenSHMEM library.
    Rival,
    /// Another build of Tally.
    OtherBuild,
    /// This build of Tally on a second fabric.
    OtherFabric,
    /// Another build of Tally on that fabric.
    OtherBuildAndFabric,
    /// Another build of Tally without its extensions.
    OtherBuildPlain,
}

#[derive(Serialize)]
pub struct Column {
    pub name: String,
    pub role: Role,
}

#[derive(Serialize)]
pub struct Figure {
    pub median: f64,
    /// The range of the samples, as a share of the median.
    pub spread: f64,
    pub samples: Vec<f64>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: &'static str,
    /// By column.
    pub figures: Vec<Option<Figure>>,
    pub times_baseline: Option<f64>,
    /// The least of the rivals' ratios to the subject.
    pub times_better: Option<f64>,
    /// The same for the baseline, which matters where that is Tally without its extensions.
    pub baseline_times_better: Option<f64>,
    /// The subject's ratio to each other build of Tally, in the order of their columns.
    pub times_other_builds: Vec<Option<f64>>,
    /// By column, the ratio to the table's unit. It is empty if the table has none.
    pub times_unit: Vec<Option<f64>>,
}

#[derive(Serialize)]
pub struct Table {
    pub name: &'static str,
    pub title: &'static str,
    #[serde(skip)]
    pub kind: Kind,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// The first row, if the others are shown as multiples of it: of the baseline's figure there, or else of their
    /// own column's.
    pub unit: Option<&'static str>,
    /// The column and the cause of each run that failed.
    pub failures: Vec<(usize, String)>,
    /// What cannot run on this machine, and why.
    pub left_out: Vec<String>,
}

impl Figure {
    fn new(samples: Vec<f64>) -> Self {
        let mut sorted = samples.clone();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        Self { median, spread: if median > 0.0 { (sorted[last] - sorted[0]) / median } else { 0.0 }, samples }
    }

    /// The median of the ratios within each run. A machine's speed can change between runs, so the ratio of two medians
    /// could compare a fast run with a slow one. If a run has failed, the samples cannot be paired, and it is used anyway.
    fn over(&self, other: &Self) -> Option<f64> {
        let ratio = if self.samples.len() == other.samples.len() {
            Self::new(self.samples.iter().zip(&other.samples).map(|(a, b)| a / b).collect()).median
        } else {
            self.median / other.median
        };
        ratio.is_finite().then_some(ratio)
    }
}

impl Row {
    fn new(name: &'static str, columns: &[Column], figures: Vec<Option<Figure>>) -> Self {
        let of = |role| {
            let of_role = columns.iter().zip(&figures).filter(move |(column, _)| column.role == role);
            of_role.map(|(_, figure)| figure.as_ref())
        };
        let subject = of(Role::Subject).next().flatten();
        let times_baseline = of(Role::Baseline).find_map(|baseline| subject?.over(baseline?));
        let against_rivals = |figure: Option<&Figure>| {
            of(Role::Rival).filter_map(|rival| rival?.over(figure?)).min_by(f64::total_cmp)
        };
        let times_better = against_rivals(subject);
        let baseline_times_better = against_rivals(of(Role::Baseline).next().flatten());
        let times_other_builds = of(Role::OtherBuild).map(|other| subject?.over(other?)).collect();
        Self {
            name,
            figures,
            times_baseline,
            times_better,
            baseline_times_better,
            times_other_builds,
            times_unit: Vec::new(),
        }
    }
}

impl Table {
    pub fn new(
        section: &Section,
        selected: &[&str],
        columns: Vec<Column>,
        mut samples: BTreeMap<(String, usize), Vec<f64>>,
        failures: Vec<(usize, String)>,
    ) -> Self {
        let rows = section.rows().filter(|name| selected.contains(name)).map(|name| {
            let figures =
                (0..columns.len()).map(|column| samples.remove(&(name.to_owned(), column)).map(Figure::new));
            Row::new(name, &columns, figures.collect())
        });
        let mut table = Self {
            name: section.name,
            title: section.title,
            kind: section.kind,
            rows: rows.collect(),
            unit: section.unit(),
            columns,
            failures,
            left_out: Vec::new(),
        };
        if table.unit.is_some() {
            table.divide_by_first_row();
        }
        table
    }

    fn divide_by_first_row(&mut self) {
        let baseline = self.columns.iter().position(|column| column.role == Role::Baseline);
        for row in 0..self.rows.len() {
            let ratio = |column: usize| {
                let unit = self.rows[0].figures[baseline.unwrap_or(column)].as_ref()?;
                self.rows[row].figures[column].as_ref()?.over(unit)
            };
            self.rows[row].times_unit = (0..self.columns.len()).map(ratio).collect();
        }
    }

    pub fn columns_of(&self, role: Role) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(move |column| column.role == role)
    }
}

/// Two or three significant digits, or a whole number with the thousands marked.
pub fn shown(value: f64) -> String {
    if value > 0.0 && value < 0.0995 {
        return format!("{value:.*}", (1.0 - value.log10().floor()) as usize);
    }
    if value < 999.5 {
        let decimals = [9.995, 99.95].iter().filter(|&&limit| value < limit).count();
        return format!("{value:.decimals$}");
    }
    let digits = format!("{value:.0}");
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Makes a name safe in XML and in a Markdown table.
pub fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        _ if letter.is_control() => " ".to_owned(),
        _ if "<>&\"'|*_`[]\\".contains(letter) => format!("&#{};", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ratios(medians: [Option<f64>; 5]) -> (Option<f64>, Option<f64>, Vec<Option<f64>>) {
        let roles = [Role::Baseline, Role::Subject, Role::Rival, Role::Rival, Role::OtherBuild];
        let columns = roles.map(|role| Column { name: String::new(), role });
        let row = Row::new("row", &columns, medians.map(|median| Some(Figure::new(vec![median?]))).into());
        (row.times_baseline, row.times_better, row.times_other_builds)
    }

    #[test]
    fn ratios_are_to_the_baseline_the_best_rival_and_each_other_build() {
        let all = [8.0, 10.0, 90.0, 30.0, 20.0].map(Some);
        assert_eq!(ratios(all), (Some(1.25), Some(3.0), vec![Some(0.5)]));
        assert_eq!(ratios([Some(8.0), Some(10.0), None, None, None]), (Some(1.25), None, vec![None]));
        assert_eq!(ratios([Some(8.0), None, Some(1.0), None, Some(1.0)]), (None, None, vec![None]));
    }

    /// The ratios to the unit in a section of two rows, whose figures are given by column.
    fn times_unit(section: &str, roles: [Role; 2], figures: [[f64; 2]; 2]) -> Vec<Vec<Option<f64>>> {
        let section = crate::sections::SECTIONS.iter().find(|known| known.name == section).unwrap();
        let rows: Vec<_> = section.rows().collect();
        let sample = |row: usize, column: usize| ((rows[row].to_owned(), column), vec![figures[row][column]]);
        let samples = [sample(0, 0), sample(0, 1), sample(1, 0), sample(1, 1)].into();
        let columns = roles.map(|role| Column { name: String::new(), role }).into();
        Table::new(section, &rows, columns, samples, Vec::new())
            .rows
            .into_iter()
            .map(|row| row.times_unit)
            .collect()
    }

    #[test]
    fn the_unit_is_the_floors_first_row_or_else_each_columns_own() {
        let figures = [[10.0, 20.0], [30.0, 100.0]];
        assert_eq!(times_unit("private", [Role::Subject, Role::Rival], figures)[1], [Some(3.0), Some(5.0)]);
        assert_eq!(
            times_unit("polling", [Role::Baseline, Role::Subject], figures),
            [[Some(1.0), Some(2.0)], [Some(3.0), Some(10.0)]]
        );
    }

    #[test]
    fn samples_give_a_median_and_a_spread() {
        let figure = Figure::new(vec![12.0, 8.0, 9.0, 11.0]);
        assert_eq!((figure.median, figure.spread), (10.0, 0.4));
        assert_eq!(Figure::new(vec![3.0, 100.0, 1.0]).median, 3.0);
    }

    #[test]
    fn a_ratio_holds_when_the_machine_changes_speed_between_runs() {
        // The subject takes half the floor's time, and the machine slows fourfold within the third run.
        let floor = Figure::new(vec![100.0, 100.0, 100.0, 400.0, 400.0]);
        let subject = Figure::new(vec![50.0, 50.0, 200.0, 200.0, 200.0]);
        assert_eq!(subject.over(&floor), Some(0.5));
        assert_eq!(subject.over(&Figure::new(vec![100.0])), Some(2.0));
    }

    #[test]
    fn figures_are_rounded_for_reading() {
        assert_eq!(
            [0.0432, 0.987, 9.999, 278.4, 999.7, 7100000.0].map(shown),
            ["0.043", "0.99", "10.0", "278", "1,000", "7,100,000"]
        );
    }
}
