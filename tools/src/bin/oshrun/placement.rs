//! Which processors each PE runs on.

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

#[derive(Clone)]
pub struct Binding(usize);

impl Binding {
    pub fn apply(&self) {
        let mut set = CpuSet::new();
        set.set(self.0);
        let _ = sched_setaffinity(None, &set);
    }
}

pub fn place(n_pes: usize) -> Vec<Option<Binding>> {
    let allowed: CpuSet = sched_getaffinity(None).unwrap_or_default();
    let cpus: Vec<usize> = (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).collect();
    (0..n_pes).map(|pe| (2..=cpus.len()).contains(&n_pes).then(|| Binding(cpus[pe]))).collect()
}
