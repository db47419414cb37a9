//! The command line, with OSU's option names.

use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use clap::error::ErrorKind;
use clap::{Command, CommandFactory, FromArgMatches, Parser, ValueEnum};

use crate::placement::Placement;

/// Keeps every product of a size, a window and a number of PEs far from overflow.
const LARGEST_SIZE: usize = 1 << 36;

/// The OSU micro-benchmarks on Tally; start them with oshrun -np 2
#[derive(Parser)]
#[command(name = "tally-osu", version, arg_required_else_help = true)]
pub struct Options {
    /// The benchmark; several may be joined by commas
    #[arg(value_name = "NAME", required = true, num_args = 1, value_delimiter = ',')]
    #[arg(action = clap::ArgAction::Set)]
    pub names: Vec<String>,
    /// Where the buffers are: SRC DST, each D (device) or H (host), for the PEs that initiate and for their partners
    /// [default: H H]. The word heap, which OSU's OpenSHMEM tests need, is accepted
    #[arg(value_parser = ["heap", "global", "D", "H"], hide_possible_values = true)]
    pub memory: Vec<String>,
    /// The kind of device for D, and for the collectives' buffers [default with D: cuda]
    #[arg(short = 'd', long, value_name = "TYPE")]
    pub accelerator: Option<Accelerator>,
    /// The range of message sizes in bytes, which doubles from MIN
    #[arg(short = 'm', long, value_name = "[MIN:]MAX", value_parser = size_range)]
    pub message_size: Option<SizeRange>,
    /// Timed iterations for each size [default: enough for 50 ms]
    #[arg(short = 'i', long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    pub iterations: Option<u64>,
    /// Untimed iterations before them
    #[arg(short = 'x', long, value_name = "COUNT")]
    pub warmup: Option<u64>,
    /// Operations in flight, in the bandwidth and rate tests
    #[arg(short = 'W', long, value_name = "COUNT", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1 << 24))]
    pub window_size: Option<usize>,
    /// Adds the least and greatest latency and the iterations to a collective's table
    #[arg(short = 'f', long)]
    pub full: bool,
    /// Checks the data that arrived
    #[arg(short = 'c', long, alias = "validation")]
    pub validate: bool,
    /// Prints one line of JSON for each benchmark in place of its table
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Accelerator {
    Cuda,
    Neuron,
}

impl From<Accelerator> for tally::Accelerator {
    fn from(kind: Accelerator) -> Self {
        match kind {
            Accelerator::Cuda => Self::Cuda,
            Accelerator::Neuron => Self::Neuron,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct SizeRange {
    pub least: Option<usize>,
    pub most: Option<usize>,
}

impl Options {
    /// `names` are the benchmarks that exist.
    pub fn definition(names: PossibleValuesParser) -> Command {
        // Unlike `mut_arg`, this keeps the order of the arguments.
        Self::command().mut_args(|argument| {
            if argument.get_id() == "names" { argument.value_parser(names.clone()) } else { argument }
        })
    }

    pub fn from_command_line(names: PossibleValuesParser) -> Result<Self, clap::Error> {
        let mut definition = Self::definition(names);
        let mut options = Self::from_arg_matches(&definition.try_get_matches_from_mut(std::env::args_os())?)?;
        if !matches!(options.given_placements().count(), 0 | 2) {
            return Err(
                definition.error(ErrorKind::WrongNumberOfValues, "give two placements, such as D H, or none")
            );
        }
        if options.placements().contains(&Placement::Device) {
            options.accelerator.get_or_insert(Accelerator::Cuda);
        }
        Ok(options)
    }

    /// The memory of the PEs that initiate, and that of their partners.
    pub fn placements(&self) -> [Placement; 2] {
        [0, 1].map(|side| self.given_placements().nth(side).unwrap_or(Placement::Host))
    }

    fn given_placements(&self) -> impl Iterator<Item = Placement> {
        self.memory.iter().filter_map(|word| match word.as_str() {
            "D" => Some(Placement::Device),
            "H" => Some(Placement::Host),
            _ => None,
        })
    }
}

fn size_range(text: &str) -> Result<SizeRange, String> {
    let bound = |text: &str| match tally::raw::settings::parse_size(text) {
        _ if text.is_empty() => Ok(None),
        Ok(bytes) if bytes <= LARGEST_SIZE => Ok(Some(bytes)),
        _ => Err(format!("{text:?} is not a size such as 4096 or 1M, up to 64G")),
    };
    let (least, most) = text.split_once(':').unwrap_or(("", text));
    Ok(SizeRange { least: bound(least)?, most: bound(most)? })
}
