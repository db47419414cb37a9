//! Collectives against the model.

use std::ffi::c_long;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use tally::ErrorKind;
use tally::raw::collective::{self, Blocks, Reduction, RootDest, Scan};
use tally::raw::counter::Counter;
use tally::raw::team::{self, SYNC_WORDS, Team};
use tally::raw::{context, wait};

use crate::model::{Case, CaseKind, UNTOUCHED};
use crate::{R, array, placement, world};

const WORD: usize = size_of::<u32>();
pub const ARENA_WORDS: usize = 1 << 20;

/// The memory for the cases' `dest`, and that for their `source`. Each has [`ARENA_WORDS`].
#[derive(Clone, Copy)]
pub struct Arena([*mut u32; 2]);

impl Arena {
    pub fn at(start: *mut u32) -> Self {
        Self([start; 2])
    }

    fn placed() -> Self {
        Self([0, 1].map(|which| placement::allocate(which, ARENA_WORDS * WORD).cast()))
    }
}

/// A case with its buffers.
#[derive(Clone, Copy)]
struct Placed {
    case: Case,
    dest: *mut u32,
    source: *mut u32,
}

/// Gives each case buffers of its own, so that the calls may run back to back after one sync.
fn place(team: &Team, cases: impl Iterator<Item = Case>, Arena([dests, sources]): Arena) -> Vec<Placed> {
    let mut used = 0;
    let placed = cases.map(|case| {
        let (dest, source) = (dests.wrapping_add(used), sources.wrapping_add(used + case.words()));
        used += 2 * case.words();
        assert!(used <= ARENA_WORDS);
        // SAFETY: part of the arena that no call is using.
        unsafe { placement::write(dest, &vec![UNTOUCHED; case.words()]) };
        Placed { case, dest, source: if case.in_place { dest } else { source } }
    });
    let placed: Vec<Placed> = placed.collect();
    collective::sync(R, team);
    placed
}

impl Placed {
    fn fill_source(&self, team: &Team) -> (*mut u8, *const u8, usize) {
        let input = self.case.source(team.my_pe());
        // SAFETY: the source has the case's words.
        unsafe { placement::write(self.source, &input) };
        (self.dest.cast(), self.source.cast(), self.case.count_of(team.my_pe()))
    }

    fn blocks<'a>(&self, team: &Team, counts: &'a [usize]) -> Blocks<'a> {
        let (dest, source, capacity) =
            (self.dest.cast(), self.source.cast(), self.case.capacity(team.my_pe()) * WORD);
        Blocks { dest, capacity, reach: usize::MAX, source, counts, element_bytes: WORD }
    }

    fn run(&self, team: &Team) {
        let ((dest, source, count), sum) = (self.fill_source(team), Reduction::sum::<u32>());
        // SAFETY: symmetric buffers of the case's size, the same on all members.
        unsafe {
            match self.case.kind {
                CaseKind::Sync => collective::sync(R, team),
                CaseKind::Broadcast { root, writes_root } => {
                    let root_dest = if writes_root { RootDest::Written } else { RootDest::Untouched };
                    collective::broadcast(R, team, dest, source, count * WORD, root as i32, root_dest);
                }
                CaseKind::Fcollect => collective::fcollect(R, team, dest, source, count * WORD),
                CaseKind::Collect => {
                    let total: usize =
                        (0..team.n_pes()).map(|member| self.case.count_of(member) * WORD).sum();
                    assert_eq!(collective::collect(R, team, dest, source, count * WORD), total);
                }
                CaseKind::Alltoall => collective::alltoall(R, team, dest, source, count * WORD),
                CaseKind::Alltoalls { dst, sst } => {
                    collective::alltoalls(R, team, dest, source, WORD, dst as isize, sst as isize, count);
                }
                CaseKind::Alltoallv { .. } => {
                    let (sent, mut received) = (self.case.sent(team.my_pe()), vec![0; team.n_pes()]);
                    let outcome = collective::alltoallv(R, team, self.blocks(team, &sent), &mut *received);
                    assert_eq!(outcome.is_err(), self.case.overflow().is_some());
                    assert_eq!(received, self.case.received(team.my_pe()));
                }
                CaseKind::Sum => collective::reduce(R, team, dest, source, count, sum),
                CaseKind::Scan { inclusive } => {
                    let kind = if inclusive { Scan::Inclusive } else { Scan::Exclusive };
                    collective::scan(R, team, dest, source, count, sum, kind);
                }
            }
        }
        self.check(team);
    }

    /// Starts the non-blocking form, if there is one.
    fn start(&self, team: &Team) -> Option<Counter> {
        let ((dest, source, count), done) = (self.fill_source(team), Counter::new());
        // SAFETY: as in `run`.
        unsafe {
            match self.case.kind {
                CaseKind::Sync => collective::sync_nb(R, team, &done),
                CaseKind::Broadcast { root, writes_root: true } => {
                    collective::broadcast_nb(R, team, dest, source, count * WORD, root as i32, &done);
                }
                CaseKind::Alltoall => collective::alltoall_nb(R, team, dest, source, count * WORD, &done),
                CaseKind::Sum => {
                    collective::reduce_nb(R, team, dest, source, count, Reduction::sum::<u32>(), &done)
                }
                _ => return None,
            }
        }
        Some(done)
    }

    /// Checks the result, then spoils both buffers, which no other member may still be reading.
    fn check(&self, team: &Team) {
        // SAFETY: the call has ended on this member.
        unsafe {
            self.case.assert_result(team.my_pe(), &placement::read(self.dest, self.case.words()));
            for buffer in [self.dest, self.source] {
                placement::write(buffer, &vec![0x5555_5555; self.case.words()]);
            }
        }
    }
}

pub fn random_calls(team: &Team, seed: u64, calls: usize, arena: Arena) {
    let mut random = fastrand::Rng::with_seed(seed);
    let cases = (0..calls).map(|_| Case::random(&mut random, team.n_pes(), 13));
    place(team, cases, arena).iter().for_each(|placed| placed.run(team));
}

fn long_calls(team: &Team, count: usize, arena: Arena) {
    let kinds = [CaseKind::Sum, CaseKind::Broadcast { root: team.n_pes() - 1, writes_root: true }];
    let case = |kind: CaseKind| Case {
        kind,
        members: team.n_pes(),
        count,
        in_place: kind == CaseKind::Sum,
        salt: 7,
    };
    place(team, kinds.into_iter().map(case), arena).iter().for_each(|placed| placed.run(team));
}

/// On the world, the shared team, random splits of splits and random active sets.
pub fn match_the_model(seed: u64) {
    static GLOBAL_ARENA: [AtomicU32; ARENA_WORDS] = [const { AtomicU32::new(0) }; ARENA_WORDS];
    let (arena, p_sync) = (Arena::placed(), array::<c_long>(SYNC_WORDS));
    let mut random = fastrand::Rng::with_seed(seed);
    random_calls(world(), random.u64(..), 30, arena);
    long_calls(world(), 70_001, arena);
    random_calls(world(), random.u64(..), 12, Arena::at(GLOBAL_ARENA.as_ptr().cast_mut().cast()));
    random_calls(team::shared(R), random.u64(..), 8, arena);
    for _ in 0..3 {
        let n_pes = world().n_pes() as i32;
        let (log_stride, start) = (random.i32(0..2), random.i32(0..(n_pes + 1) / 2));
        let (size, seed) = (((n_pes - 1 - start) >> log_stride) + 1, random.u64(..));
        let (stride, last) = (1 << log_stride, start + ((size - 1) << log_stride));
        let Some(reversed) = world().split_strided(R, last, -stride, size).unwrap() else { continue };
        let (row, column) = reversed.split_2d(R, 1 + (seed % 4) as i32).unwrap();
        for team in [reversed, row, column] {
            random_calls(&team, seed, 6, arena);
            // SAFETY: the team is not used again.
            unsafe { team::destroy(R, &*team) };
        }
        // SAFETY: the same set on all of its members.
        let set = unsafe { team::active_set(R, start, log_stride, size, p_sync) };
        random_calls(&set, seed, 6, arena);
    }
    // SAFETY: a symmetric array that nothing is writing.
    assert_eq!(unsafe { std::slice::from_raw_parts(p_sync, SYNC_WORDS) }, [0; SYNC_WORDS]);
}

/// Many outstanding at once, with blocking ones between them; then some that finish with no call to help.
pub fn in_the_background() {
    let (arena, mut random) = (Arena::placed(), fastrand::Rng::with_seed(5));
    for sleeping in [false, true] {
        let cases = (0..24).map(|_| Case::random(&mut random, world().n_pes(), 14));
        let mut outstanding = Vec::new();
        for placed in place(world(), cases, arena) {
            match placed.start(world()) {
                Some(done) => outstanding.push((placed, done)),
                None => placed.run(world()),
            }
        }
        assert!(outstanding.len() > 5);
        for (placed, done) in outstanding {
            while sleeping && done.read() == 0 {
                std::thread::sleep(Duration::from_millis(2));
            }
            wait::for_counters(R, &[(&done, 1)], None).unwrap();
            placed.check(world());
        }
    }
    let (team, done) = (world().split_2d(R, i32::MAX).unwrap().0, Counter::new());
    collective::sync_nb(R, &team, &done);
    // SAFETY: the team is not used again.
    unsafe { team::destroy(R, &*team) };
    assert_eq!(done.read(), 1, "destroying a team waits for its collectives");
}

/// A put before each barrier is there after it, and the put after the next one is not.
pub fn barriers(count: u64) {
    let word = array(1);
    let next = ((world().my_pe() + 1) % world().n_pes()) as i32;
    for turn in 1..=count {
        // SAFETY: a symmetric word, which is read atomically.
        let seen = unsafe {
            context::default_context().put_value(R, word, turn, next);
            team::barrier_all(R);
            AtomicU64::from_ptr(word).load(Ordering::Relaxed)
        };
        assert!(seen == turn || seen == turn + 1, "saw {seen} after barrier {turn}");
    }
}

/// Teams of PEs 0 and 1 take all of their bulk scratch, while PE 2 has all of its own.
pub fn with_scratch_short_on_some() {
    let arena = Arena::placed();
    let hoarders: Vec<_> = (0..14).filter_map(|_| world().split_strided(R, 0, 1, 2).unwrap()).collect();
    hoarders.iter().for_each(|team| long_calls(team, 1000, arena));
    long_calls(world(), 10_000, arena);
    // SAFETY: the teams are not used again.
    hoarders.iter().for_each(|team| unsafe { team::destroy(R, &**team) });
    long_calls(&world().split_2d(R, 3).unwrap().0, 10_000, arena);
}

/// More active sets need bulk scratch than there are areas, and then a team does.
pub fn long_calls_on_many_sets() {
    let (arena, p_sync) = (Arena::placed(), array::<c_long>(SYNC_WORDS + 20));
    for index in (0..20).chain(0..20) {
        // SAFETY: the same set on all PEs.
        let set = unsafe { team::active_set(R, 0, 0, world().n_pes() as i32, p_sync.add(index)) };
        long_calls(&set, 1000, arena);
        random_calls(&set, index as u64, 4, arena);
    }
    long_calls(world(), 10_000, arena);
}

/// Buffers whose spans cross but whose elements do not, and collects whose unused buffers differ.
pub fn buffers_that_only_seem_wrong() {
    let (me, n_pes) = (world().my_pe(), world().n_pes());
    let words: *mut usize = array(4 * n_pes);
    // SAFETY: symmetric words, of which each call's elements are disjoint.
    unsafe {
        (0..n_pes).for_each(|to| words.add(2 * to).write(10 * me + to));
        collective::sync(R, world());
        collective::alltoalls(R, world(), words.add(1).cast(), words.cast(), size_of::<usize>(), 4, 2, 1);
        (0..n_pes).for_each(|from| assert_eq!(words.add(1 + 4 * from).read(), 10 * from + me));

        collective::sync(R, world());
        let bytes: *mut u8 = words.cast();
        assert_eq!(collective::collect(R, world(), bytes.add(me), bytes, 0), 0);
        assert_eq!(collective::collect(R, world(), bytes, bytes.add(me), 1), n_pes);
    }
}

pub fn agree() {
    let (me, last) = (world().my_pe(), world().n_pes() - 1);
    collective::agree(R, world(), &[("length", 8)]).unwrap();
    let error = collective::agree(R, world(), &[("length", if me == last { 9 } else { 8 })]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    let both_sides = format!("scenario with length = 8, but PE {last} called scenario with length = 9");
    assert!(error.to_string().contains(&both_sides), "{error}");

    let buffer = array(64);
    // SAFETY: a symmetric buffer, which is not written because it is declared too short.
    let collected =
        unsafe { collective::collect_within(R, world(), buffer, if me == 0 { last } else { 64 }, buffer, 1) };
    assert_eq!(collected.unwrap_err().kind(), ErrorKind::InvalidArgument);
}

/// Earlier agreements leave their bytes in the scratch, and must not pass for a member that only syncs.
pub fn agree_with_a_sync() {
    (0..2).for_each(|_| collective::agree(R, world(), &[]).unwrap());
    if world().my_pe() == 1 {
        collective::sync(R, world());
    } else {
        assert_eq!(collective::agree(R, world(), &[]).unwrap_err().kind(), ErrorKind::Mismatch);
    }
    collective::agree(R, world(), &[]).unwrap();
}
