//! The profile as one HTML page with inline SVG and no scripts.

use std::collections::BTreeMap;

use super::format::{PeProfile, Profile, RoutineTime};

const STYLE: &str = "body{font:15px/1.45 system-ui,sans-serif;color:#1c2330;background:#fff;max-width:760px;margin:2em auto;padding:0 1em}\
h1{font-size:1.5em;margin-bottom:.2em}h2{font-size:1.1em;margin:1.8em 0 .2em}p{margin:.2em 0 .6em;color:#515b6b}\
code{overflow-wrap:anywhere}svg{width:100%;height:auto}svg text{font-size:12px;fill:#1c2330}";
const WIDTH: f64 = 760.0;
const BLUE: &str = "#2a6fbb";
/// The heat map's colours, from no traffic to the most.
const SHADES: [&str; 7] = ["#f4f6f9", "#cfe0f3", "#9ec3e8", "#69a1d8", "#3b7dc2", "#1f5aa0", "#0b346b"];
/// With more PEs than this, neighbouring PEs share a cell of the heat map.
const MOST_CELLS: usize = 256;
const MOST_ROUTINES: usize = 20;

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn scaled(amount: u64, step: f64, units: &[&str]) -> String {
    let power = (1..units.len()).take_while(|&power| amount as f64 >= step.powi(power as i32)).count();
    let value = amount as f64 / step.powi(power as i32);
    format!("{value:.*} {}", usize::from(value.fract() != 0.0 && value < 100.0), units[power])
}

fn bytes(amount: u64) -> String {
    scaled(amount, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

fn time(ns: u64) -> String {
    scaled(ns, 1000.0, &["ns", "µs", "ms", "s"])
}

fn section(title: &str, note: &str, height: f64, body: &str) -> String {
    format!(
        "<h2>{title}</h2><p>{note}</p><svg viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" aria-label=\"{title}\">{body}</svg>\n"
    )
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>", escape(text))
}

fn rectangle([x, y, width, height]: [f64; 4], fill: &str, tip: &str) -> String {
    format!(
        "<rect x=\"{x:.2}\" y=\"{y:.2}\" width=\"{width:.2}\" height=\"{height:.2}\" fill=\"{fill}\"><title>{}</title></rect>",
        escape(tip)
    )
}

/// Draws a bar chart. Each row is a name, an amount and a caption.
fn bars(title: &str, note: &str, rows: &[(String, u64, String)]) -> String {
    const LEFT: f64 = 270.0;
    let most = rows.iter().map(|row| row.1).max().unwrap_or(0).max(1) as f64;
    let drawn = rows.iter().enumerate().map(|(index, (name, amount, caption))| {
        let (y, length) = (index as f64 * 22.0, *amount as f64 / most * 280.0);
        label(LEFT - 8.0, y + 15.0, "end", name)
            + &rectangle([LEFT, y + 3.0, length, 16.0], BLUE, caption)
            + &label(LEFT + length + 6.0, y + 15.0, "start", caption)
    });
    section(title, note, rows.len() as f64 * 22.0 + 2.0, &drawn.collect::<String>())
}

/// PE numbers to print along an axis.
fn ticks(n_pes: usize) -> impl Iterator<Item = usize> {
    (0..n_pes).step_by(n_pes.div_ceil(16).next_power_of_two())
}

fn heat_map(pes: &[PeProfile]) -> String {
    const MARGIN: f64 = 56.0;
    const SIDE: f64 = 512.0;
    let group = pes.len().div_ceil(MOST_CELLS);
    let cells = pes.len().div_ceil(group);
    let mut traffic = vec![vec![0; cells]; cells];
    pes.iter().for_each(|pe| {
        pe.targets.iter().for_each(|target| traffic[pe.pe / group][target.pe / group] += target.bytes)
    });
    let most = traffic.iter().flatten().copied().max().unwrap_or(0);
    // Each shade's upper bound is a quarter of the next darker one's. The lightest shade means no traffic.
    let ceiling = |shade: usize| if shade == 0 { 0 } else { most >> (2 * (SHADES.len() - 1 - shade)) };
    let shade = |amount: u64| (0..SHADES.len()).find(|&shade| amount <= ceiling(shade)).unwrap_or(0);
    let cell = SIDE / cells as f64;
    let mut body = rectangle([MARGIN, MARGIN, SIDE, SIDE], SHADES[0], "no traffic");
    for (row, amounts) in traffic.iter().enumerate() {
        let mut column = 0;
        // In a large job, adjacent cells of one shade become one rectangle, to keep the page small.
        for run in amounts.chunk_by(|left, right| cells > 32 && shade(*left) == shade(*right)) {
            if run[0] > 0 {
                let (first, last) = (column * group, ((column + run.len()) * group).min(pes.len()) - 1);
                let targets = if first == last { first.to_string() } else { format!("{first}-{last}") };
                let tip: String = format!("PE {} to {targets}: {}", row * group, bytes(run.iter().sum()));
                let area = [
                    MARGIN + column as f64 * cell,
                    MARGIN + row as f64 * cell,
                    run.len() as f64 * cell,
                    cell,
                ];
                body += &rectangle(area, SHADES[shade(run[0])], &tip);
            }
            column += run.len();
        }
    }
    for pe in ticks(pes.len()) {
        let middle = MARGIN + ((pe / group) as f64 + 0.5) * cell;
        body += &(label(middle, MARGIN - 6.0, "middle", &pe.to_string())
            + &label(MARGIN - 6.0, middle + 4.0, "end", &pe.to_string()));
    }
    for (line, shade) in (0..SHADES.len()).rev().filter(|&shade| shade == 0 || ceiling(shade) > 0).enumerate()
    {
        let (y, text) = (
            MARGIN + line as f64 * 22.0,
            if shade == 0 { "none".to_owned() } else { format!("up to {}", bytes(ceiling(shade))) },
        );
        body += &(rectangle([MARGIN + SIDE + 24.0, y, 16.0, 16.0], SHADES[shade], &text)
            + &label(MARGIN + SIDE + 46.0, y + 12.0, "start", &text));
    }
    body += &(label(MARGIN + SIDE / 2.0, 24.0, "middle", "target PE")
        + &label(0.0, MARGIN - 22.0, "start", "calling PE"));
    let note = "Bytes of puts, gets and atomics, by the PE that called and the PE that it aimed at. Collectives are not included.";
    section(
        "Traffic between PEs",
        note,
        MARGIN + SIDE + 4.0,
        &format!("<g shape-rendering=\"crispEdges\">{body}</g>"),
    )
}

fn waiting(pes: &[PeProfile]) -> String {
    const LEFT: f64 = 70.0;
    const HEIGHT: f64 = 150.0;
    let most = pes.iter().map(|pe| pe.wait_ns).max().unwrap_or(0).max(1);
    let step = ((WIDTH - LEFT - 10.0) / pes.len() as f64).min(48.0);
    let columns = pes.iter().map(|pe| {
        let height = pe.wait_ns as f64 / most as f64 * HEIGHT;
        let tip = format!("PE {}: {} of {}", pe.pe, time(pe.wait_ns), time(pe.elapsed_ns));
        rectangle(
            [
                LEFT + pe.pe as f64 * step,
                10.0 + HEIGHT - height,
                if step > 6.0 { step - 2.0 } else { step },
                height,
            ],
            BLUE,
            &tip,
        )
    });
    let numbers = ticks(pes.len())
        .map(|pe| label(LEFT + (pe as f64 + 0.5) * step, HEIGHT + 26.0, "middle", &pe.to_string()));
    let scale = label(LEFT - 6.0, 16.0, "end", &time(most)) + &label(LEFT - 6.0, HEIGHT + 10.0, "end", "0");
    let body = columns.chain(numbers).collect::<String>() + &scale;
    let note = "Time that each PE spent waiting inside the library. The PEs that wait least are the ones that the others wait for.";
    section(
        "Waiting time per PE",
        note,
        HEIGHT + 32.0,
        &format!("<g shape-rendering=\"crispEdges\">{body}</g>"),
    )
}

fn routines(pes: &[PeProfile]) -> String {
    let mut totals: BTreeMap<&str, RoutineTime> = BTreeMap::new();
    for (name, spent) in pes.iter().flat_map(|pe| &pe.routines) {
        let total: &mut RoutineTime = totals.entry(name).or_default();
        (total.calls, total.ns) = (total.calls + spent.calls, total.ns + spent.ns);
    }
    let caption = |total: RoutineTime| format!("{} in {} calls", time(total.ns), total.calls);
    let mut rows: Vec<_> =
        totals.into_iter().map(|(name, total)| (name.to_owned(), total.ns, caption(total))).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    let note = format!("Summed over PEs; the {} slowest of {}.", rows.len().min(MOST_ROUTINES), rows.len());
    bars("Time in each routine", &note, &rows[..rows.len().min(MOST_ROUTINES)])
}

fn sizes(pes: &[PeProfile]) -> String {
    let mut totals: BTreeMap<u64, u64> = BTreeMap::new();
    pes.iter()
        .flat_map(|pe| &pe.sizes)
        .for_each(|class| *totals.entry(class.from_bytes).or_default() += class.operations);
    let name = |from: u64| {
        if from < 2 { bytes(from) } else { format!("{} to under {}", bytes(from), bytes(2 * from)) }
    };
    let rows: Vec<_> = totals
        .into_iter()
        .map(|(from, operations)| (name(from), operations, operations.to_string()))
        .collect();
    bars("Message sizes", "Puts, gets and atomics of each size.", &rows)
}

fn paths(pes: &[PeProfile]) -> String {
    let sum = |field: fn(&PeProfile) -> u64| pes.iter().map(field).sum::<u64>();
    let shares = [
        ("shared memory", sum(|pe| pe.shm_bytes)),
        ("packed lane", sum(|pe| pe.packed_bytes)),
        ("RDMA lane", sum(|pe| pe.direct_bytes)),
    ];
    let all = shares.iter().map(|share| share.1).sum::<u64>().max(1) as f64;
    let rows = shares.map(|(name, amount)| {
        (name.to_owned(), amount, format!("{} ({:.1}%)", bytes(amount), amount as f64 / all * 100.0))
    });
    let on_device = match sum(|pe| pe.device_bytes) {
        0 => String::new(),
        amount => format!(" {} of them came from or went to device memory.", bytes(amount)),
    };
    bars("Paths", &format!("The share of those bytes that each path carried.{on_device}"), &rows)
}

pub(super) fn render(profile: &Profile) -> String {
    let pes: &[PeProfile] = &profile.pes;
    let nodes = pes.iter().map(|pe| pe.node + 1).max().unwrap_or(0);
    let elapsed = time(pes.iter().map(|pe| pe.elapsed_ns).max().unwrap_or(0));
    let end = if profile.ended_early { "the job's early end" } else { "finalize" };
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
         <title>Tally profile</title><style>{STYLE}</style>\n<h1>Tally profile</h1>\
         <p><code>{}</code><br>{} PEs on {nodes} node(s), {elapsed} from init to {end}</p>\n{}</html>\n",
        escape(&profile.program),
        pes.len(),
        [heat_map(pes), paths(pes), sizes(pes), routines(pes), waiting(pes)].concat()
    )
}
