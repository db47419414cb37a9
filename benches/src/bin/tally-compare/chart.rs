//! The libraries' times as an SVG chart: a line for each row, a mark for each library, on a logarithmic axis.

use crate::results::{Role, Table, escaped, shown};
use crate::sections::Kind;

const WIDTH: f64 = 860.0;
const AXIS_START: f64 = 160.0;
const AXIS_END: f64 = 730.0;
const LINE: f64 = 19.0;
/// Okabe and Ito's colours, which the colour-blind can tell apart.
const SUBJECT: &str = "#0072b2";
const RIVALS: [&str; 4] = ["#d55e00", "#e69f00", "#cc79a7", "#009e73"];

struct Chart<'a> {
    body: String,
    y: f64,
    /// The powers of ten at the ends of the axis.
    decades: (i32, i32),
    /// Every column's name and role, in order of appearance.
    legend: Vec<(&'a str, Role)>,
}

/// `None` if no section compared libraries.
pub fn draw(tables: &[Table]) -> Option<String> {
    let tables: Vec<&Table> =
        tables.iter().filter(|table| matches!(table.kind, Kind::Operations(_))).collect();
    let figures = tables.iter().flat_map(|table| &table.rows).flat_map(|row| row.figures.iter().flatten());
    let powers = figures.map(|figure| figure.median.max(0.1).log10().floor() as i32);
    let decades = (powers.clone().min()?, powers.max()? + 1);
    let mut chart = Chart { body: String::new(), y: 24.0, decades, legend: Vec::new() };
    for column in tables.iter().flat_map(|table| &table.columns) {
        if chart.legend.iter().all(|(name, _)| *name != column.name) {
            chart.legend.push((&column.name, column.role));
        }
    }
    chart.draw_legend();
    tables.iter().for_each(|table| chart.draw_table(table));
    let Chart { body, y: height, .. } = chart;
    Some(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {height}' width='{WIDTH}' font-family='sans-serif' \
         font-size='12' fill='#222'>\n<title>Time for one call; further left is faster</title>\n\
         <rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n"
    ))
}

impl Chart<'_> {
    fn x(&self, power: f64) -> f64 {
        let (low, high) = (f64::from(self.decades.0), f64::from(self.decades.1));
        AXIS_START + (AXIS_END - AXIS_START) * (power.max(low) - low) / (high - low)
    }

    fn text(&mut self, x: f64, attributes: &str, text: &str) {
        self.body +=
            &format!("<text x='{x:.1}' y='{}' {attributes}>{}</text>\n", self.y + 4.0, escaped(text));
    }

    fn line(&mut self, (x1, x2): (f64, f64), (y1, y2): (f64, f64), colour: &str, width: f64) {
        self.body +=
            &format!("<path d='M{x1:.1} {y1}L{x2:.1} {y2}' stroke='{colour}' stroke-width='{width}'/>\n");
    }

    fn mark(&mut self, x: f64, name: &str, role: Role) {
        let mut rivals =
            self.legend.iter().filter(|(_, role)| matches!(role, Role::Rival | Role::OtherBuild));
        let (radius, colour) = match role {
            Role::Baseline => return self.line((x, x), (self.y - 8.0, self.y + 8.0), "#222", 2.0),
            Role::Subject | Role::OtherFabric => (5.5, SUBJECT),
            Role::Rival | Role::OtherBuild | Role::OtherBuildAndFabric | Role::OtherBuildPlain => {
                (4.0, RIVALS[rivals.position(|(known, _)| *known == name).unwrap_or(0) % RIVALS.len()])
            }
        };
        self.body += &format!("<circle cx='{x:.1}' cy='{}' r='{radius}' fill='{colour}'/>\n", self.y);
    }

    fn draw_legend(&mut self) {
        self.text(12.0, "font-size='15' font-weight='bold'", "Time for one call; further left is faster");
        self.y += 1.5 * LINE;
        let mut x = 18.0;
        for (name, role) in self.legend.clone() {
            let width = 36.0 + 7.0 * name.chars().count() as f64;
            if x + width > WIDTH {
                (x, self.y) = (18.0, self.y + LINE);
            }
            self.mark(x, name, role);
            self.text(x + 11.0, "", name);
            x += width;
        }
        self.y += 2.0 * LINE;
    }

    fn draw_table(&mut self, table: &Table) {
        self.text(12.0, "font-weight='bold'", table.title.trim_end_matches(" (ns)"));
        self.y += LINE;
        let rows = (self.y + 0.5 * LINE, self.y + (table.rows.len() as f64 + 0.5) * LINE);
        for power in self.decades.0..=self.decades.1 {
            let (x, unit) = (self.x(f64::from(power)), (power / 3).clamp(0, 3));
            let label =
                format!("{} {}", 10f64.powi(power - 3 * unit), ["ns", "µs", "ms", "s"][unit as usize]);
            self.text(x, "text-anchor='middle' fill='#666'", &label);
            self.line((x, x), rows, "#ddd", 1.0);
        }
        for row in &table.rows {
            self.y += LINE;
            self.text(AXIS_START - 14.0, "text-anchor='end'", row.name);
            self.line((AXIS_START, AXIS_END), (self.y, self.y), "#eee", 1.0);
            for (column, figure) in table.columns.iter().zip(&row.figures) {
                if let Some(figure) = figure {
                    self.mark(self.x(figure.median.log10()), &column.name, column.role);
                }
            }
            if let Some(ratio) = row.times_better {
                let (times, word) = if ratio >= 1.0 { (ratio, "faster") } else { (1.0 / ratio, "slower") };
                self.text(WIDTH - 12.0, "text-anchor='end'", &format!("{} × {word}", shown(times)));
            }
        }
        self.y += 2.0 * LINE;
    }
}
