//! Making, numbering and destroying teams and active sets.

use std::ffi::c_long;
use std::sync::Arc;

use tally::ErrorKind;
use tally::raw::collective::{self, Reduction};
use tally::raw::context::Options;
use tally::raw::team::{self, SYNC_WORDS, Team};

use crate::calls::{ARENA_WORDS, Arena, random_calls};
use crate::{R, array, world};

fn world_pes(team: &Team) -> Vec<usize> {
    (0..team.n_pes()).map(|member| team.translate(member as i32, world()).unwrap()).collect()
}

fn copy_of(team: &Team) -> tally::Result<Arc<Team>> {
    team.split_strided(R, 0, 1, team.n_pes() as i32).map(Option::unwrap)
}

fn destroy(team: Arc<Team>) {
    // SAFETY: the team is not used again.
    unsafe { team::destroy(R, &*team) }
}

fn assert_sums(team: &Team, scale: usize) {
    let mut value = world().my_pe() * scale;
    // SAFETY: one element.
    unsafe { collective::reduce_private(R, team, (&raw mut value).cast(), 1, Reduction::sum::<usize>()) };
    assert_eq!(value, world_pes(team).iter().sum::<usize>() * scale);
}

/// At 7 PEs.
pub fn splits() {
    let me = world().my_pe();
    for (start, stride, size) in
        [(0, 1, 0), (-1, 1, 2), (0, 1, 8), (5, 1, 3), (1, -1, 3), (0, 0, 2), (1, i32::MAX, 3)]
    {
        assert_eq!(
            world().split_strided(R, start, stride, size).err().unwrap().kind(),
            ErrorKind::InvalidArgument
        );
    }
    assert_eq!(world().split_2d(R, 0).err().unwrap().kind(), ErrorKind::InvalidArgument);
    assert_eq!(
        world().split_strided(R, 3, 0, 1).unwrap().map(|team| world_pes(&team)),
        (me == 3).then(|| vec![3])
    );

    let (row, column) = world().split_2d(R, 3).unwrap();
    assert_eq!(world_pes(&row), [&[0, 1, 2][..], &[3, 4, 5], &[6]][me / 3]);
    assert_eq!(world_pes(&column), [&[0, 3, 6][..], &[1, 4], &[2, 5]][me % 3]);
    assert_eq!((row.my_pe(), column.my_pe()), (me % 3, me / 3));
    assert_eq!((row.translate(-1, world()), row.translate(3, world())), (None, None));
    assert_eq!(world().translate(((me + 1) % 7) as i32, &column).is_some(), me == 6);

    let word = array(1);
    let Some(reversed) = world().split_strided(R, 6, -2, 4).unwrap() else { return };
    assert_eq!(world_pes(&reversed), [6, 4, 2, 0]);
    let child = reversed.split_strided(R, 3, -2, 2).unwrap();
    let context = reversed.create_context(R, Options::default());
    assert_eq!(team::of_context(R, context.as_ptr()), Some(Arc::as_ptr(&reversed)));
    // SAFETY: a live context and a symmetric word, which is read after the team's end has completed the put.
    unsafe {
        context.as_ref().put_value(R, word, me, ((reversed.my_pe() + 1) % 4) as i32);
        destroy(reversed);
        assert_eq!(word.read_volatile(), (me + 2) % 8);
    }
    if let Some(orphan) = child {
        assert_eq!(world_pes(&orphan), [0, 4]);
        assert_sums(&orphan, 1);
    }
}

/// PE 0 runs out first. All then fail cleanly, and slots that have been used work again.
pub fn run_out() {
    let private: Vec<Arc<Team>> = (0..5).filter_map(|_| world().split_strided(R, 0, 1, 1).unwrap()).collect();
    let mut teams: Vec<Arc<Team>> = std::iter::from_fn(|| copy_of(world()).ok()).collect();
    assert_eq!(teams.len(), 505);
    assert_eq!(copy_of(world()).err().unwrap().kind(), ErrorKind::Resource);
    for scale in 1..5 {
        destroy(teams.pop().unwrap());
        assert_eq!(world().split_2d(R, 1).err().unwrap().kind(), ErrorKind::Resource);
        teams.push(copy_of(world()).unwrap());
        (0..scale).for_each(|_| assert_sums(&teams[504], scale));
    }
    // A slot that only PE 0 has used, and further than the others have.
    private.into_iter().for_each(|team| {
        (0..9).for_each(|_| assert_sums(&team, 1));
        destroy(team);
    });
    random_calls(&copy_of(world()).unwrap(), 1, 20, Arena::at(array(ARENA_WORDS)));
}

pub fn more_sets_than_are_kept() {
    let p_sync: *mut c_long = array(SYNC_WORDS + 470);
    for index in (0..470).chain(440..470) {
        // SAFETY: the same set on all PEs.
        let set = unsafe { team::active_set(R, 0, 0, world().n_pes() as i32, p_sync.add(index)) };
        assert_sums(&set, index);
    }
}

/// Threads split different teams, and use the same set with different arrays, all at once.
pub fn threads() {
    let equip = |_| {
        (copy_of(world()).unwrap(), array::<u32>(ARENA_WORDS) as usize, array::<c_long>(SYNC_WORDS) as usize)
    };
    let equipment: Vec<(Arc<Team>, usize, usize)> = (0..3).map(equip).collect();
    std::thread::scope(|scope| {
        for (thread, (parent, arena, p_sync)) in (2..).zip(equipment) {
            scope.spawn(move || {
                for seed in thread..thread + 3 {
                    // SAFETY: the same set on all PEs, with this thread's own array.
                    let set =
                        unsafe { team::active_set(R, 0, 0, parent.n_pes() as i32, p_sync as *mut c_long) };
                    random_calls(&set, seed, 4, Arena::at(arena as *mut u32));
                    let child = copy_of(&parent).unwrap();
                    random_calls(&child, seed, 4, Arena::at(arena as *mut u32));
                    destroy(child);
                }
            });
        }
    });
}
