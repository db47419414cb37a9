//! The table of benchmarks.

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::atomics::{self, Update};
use crate::collectives::{self, Collective};
use crate::method::Bench;
use crate::transfers::{self, Figure, Transfer};

pub struct Port {
    pub name: &'static str,
    pub title: &'static str,
    pub pes: Pes,
    pub run: fn(&mut Bench) -> Result<()>,
}

#[derive(Clone, Copy)]
pub enum Pes {
    Two,
    Pairs,
    Several,
}

impl Pes {
    pub fn admits(self, n_pes: usize) -> bool {
        match self {
            Self::Two => n_pes == 2,
            Self::Pairs => n_pes.is_multiple_of(2),
            Self::Several => n_pes >= 2,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Two => "exactly two PEs",
            Self::Pairs => "an even number of PEs",
            Self::Several => "at least two PEs",
        }
    }
}

/// The names that `select` knows.
pub fn names() -> PossibleValuesParser {
    let ports = PORTS.iter().map(|port| PossibleValue::new(port.name).help(port.title));
    PossibleValuesParser::new(
        ports.chain([PossibleValue::new("all").help("Every one that suits the number of PEs")]),
    )
}

pub fn select(names: &[String], n_pes: usize) -> impl Iterator<Item = &'static Port> {
    // With one PE nothing fits, which the first port is left to say.
    let fits = move |port: &Port| port.pes.admits(n_pes) || n_pes == 1;
    names.iter().flat_map(move |name| {
        PORTS.iter().filter(move |port| port.name == name || (name == "all" && fits(port)))
    })
}

macro_rules! ports {
    ($($name:ident, $pes:ident, $title:literal => $function:path $(, $argument:expr)*;)*) => {
        const PORTS: &[Port] = &[$(Port {
            name: stringify!($name),
            title: $title,
            pes: Pes::$pes,
            run: |bench| $function(bench $(, $argument)*),
        },)*];
    };
}

// The titles are those that scripts look for in OSU's output.
ports! {
    put_latency, Two, "MPI_Put Latency" => transfers::sweep, Transfer::CountedPut, Figure::Latency;
    get_latency, Two, "MPI_Get latency" => transfers::sweep, Transfer::CountedGet, Figure::Latency;
    put_bw, Two, "MPI_Put Bandwidth" => transfers::sweep, Transfer::CountedPut, Figure::Bandwidth;
    get_bw, Two, "MPI_Get Bandwidth" => transfers::sweep, Transfer::CountedGet, Figure::Bandwidth;
    put_bibw, Two, "MPI_Put Bi-directional Bandwidth" => transfers::sweep, Transfer::CountedPut, Figure::BothWays;
    acc_latency, Two, "MPI_Accumulate latency" => atomics::latency, Update::Accumulate;
    get_acc_latency, Two, "MPI_Get_accumulate latency" => atomics::latency, Update::GetAccumulate;
    fop_latency, Two, "MPI_Fetch_and_op latency" => atomics::latency, Update::FetchAdd;
    cas_latency, Two, "MPI_Compare_and_swap latency" => atomics::latency, Update::CompareSwap;
    oshm_put, Two, "OpenSHMEM Put" => transfers::sweep, Transfer::Put, Figure::Latency;
    oshm_get, Two, "OpenSHMEM Get" => transfers::sweep, Transfer::Get, Figure::Latency;
    oshm_put_nb, Two, "OpenSHMEM Put_nbi" => transfers::sweep, Transfer::PutNbi, Figure::Latency;
    oshm_get_nb, Two, "OpenSHMEM Get_nbi" => transfers::sweep, Transfer::GetNbi, Figure::Latency;
    oshm_put_mr, Pairs, "OpenSHMEM Put Message Rate" => transfers::sweep, Transfer::Put, Figure::Rate;
    oshm_put_mr_nb, Pairs, "OpenSHMEM Put_nb Message Rate" => transfers::sweep, Transfer::PutNbi, Figure::Rate;
    oshm_get_mr_nb, Pairs, "OpenSHMEM Get_nb Message Rate" => transfers::sweep, Transfer::GetNbi, Figure::Rate;
    oshm_put_overlap, Two, "OpenSHMEM Put_nbi Overlap" => transfers::overlap;
    oshm_atomics, Pairs, "OpenSHMEM Atomic Operation Rate" => atomics::rates;
    oshm_barrier, Several, "OpenSHMEM Barrier Latency" => collectives::barrier;
    oshm_broadcast, Several, "OpenSHMEM Broadcast Latency" => collectives::sweep, Collective::Broadcast;
    oshm_reduce, Several, "OpenSHMEM Reduce Latency" => collectives::sweep, Collective::Reduce;
    oshm_collect, Several, "OpenSHMEM Collect Latency" => collectives::sweep, Collective::Collect;
    oshm_fcollect, Several, "OpenSHMEM FCollect Latency" => collectives::sweep, Collective::FCollect;
}
