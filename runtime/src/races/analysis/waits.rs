//! Which updates of a word a wait synchronises with.
//!
//! A wait that returns no value tells the program only that its condition has come to hold. So it counts for the updates
//! up to the first that made it hold, however many more had arrived by the time that the thread looked.

use std::rc::Rc;

use super::access::{Access, Witnesses};
use super::clock::Strand;
use super::contexts::Contexts;
use super::shadow::{Cell, Line};
use crate::base::comparison::Condition;
use crate::races::record::Update;

/// A strand has seen the word at these bytes of a line of this PE. With `is_local`, the strand is of that PE too.
pub(super) fn see(
    line: &mut Line,
    (pe, word): (u32, u64),
    condition: Option<Condition>,
    (strand, is_local): (&mut Strand, bool),
    contexts: &Contexts,
) {
    let is_news = |cell: &Cell| {
        cell.bytes & word != 0 && cell.access.release.is_some() && !cell.access.is_over_for(strand.stamp())
    };
    let mut news = Vec::from_iter((0..line.len()).filter(|&index| is_news(&line[index])));
    let origin = news.first().map(|&first| line[first].access.issued.slot);
    let update = |&index: &usize| {
        let Cell { bytes, access } = &line[index];
        access.update.filter(|_| *bytes == word && Some(access.issued.slot) == origin)
    };
    if let Some(condition) = condition {
        news.truncate(needed(&Vec::from_iter(news.iter().map(update)), condition));
    }
    for index in news {
        let access = line[index].access.clone();
        let stamp = access.release.as_ref().expect("news has a stamp");
        strand.acquire_stamp(stamp);
        // A store through `shmem_ptr` follows the fences of every context.
        let fencing = access.route.map_or_else(|| contexts.of_pe(access.pe), |route| vec![route.context]);
        fencing
            .into_iter()
            .flat_map(|context| contexts.delivered_before(context, pe, stamp))
            .for_each(|epoch| strand.learn(epoch));
        if access.is_over_for(strand.stamp()) {
            continue;
        }
        // A signal vouches for its data. Any other update vouches only for this word, whatever else its put covers.
        if !access.is_signal && (line[index].bytes & !word != 0 || !access.is_seen()) {
            let rest = line[index].bytes & !word;
            let witnesses =
                Some(Rc::new(access.witnesses.as_deref().map_or_else(Witnesses::default, Witnesses::copy)));
            line[index] = Cell {
                bytes: line[index].bytes & word,
                access: Rc::new(Access { witnesses, ..(*access).clone() }),
            };
            line.extend((rest != 0).then_some(Cell { bytes: rest, access }));
        }
        let witnesses = line[index].access.witnesses.as_ref().expect("it has been given some");
        witnesses.add(strand.now());
        if is_local {
            witnesses.first_stamp.get_or_init(|| strand.publish());
        }
    }
}

/// Whether a word has had an update that could end a wait, and was no signal.
pub(super) fn has_other_updates(line: &Line, word: u64) -> bool {
    line.iter().any(|cell| cell.bytes & word != 0 && cell.access.release.is_some() && !cell.access.is_signal)
}

/// How many of these updates, oldest first, a wait needs. An update is `None` if its effect is not known.
fn needed(updates: &[Option<Update>], condition: Condition) -> usize {
    let set =
        |update: &Option<Update>| if let Some(Update::Set(value)) = *update { Some(value) } else { None };
    if let Some(values) = updates.iter().map(set).collect::<Option<Vec<u64>>>() {
        return values.into_iter().position(|value| condition.holds(value)).map_or(0, |first| first + 1);
    }
    // Undoing additions that had not arrived gives too low a value, so this never leaves out one that was needed.
    let (mut value, mut count) =
        (condition.value_that_rose(), most_arrived(updates, condition).unwrap_or(updates.len()));
    while let Some(Some(Update::Add(amount))) = updates[..count].last()
        && let Some(before) = value.and_then(|value| value.checked_sub(*amount))
        && condition.holds(before)
    {
        (value, count) = (Some(before), count - 1);
    }
    count
}

/// An unsigned word holds at least the additions that have arrived, so any beyond its value were still on their way.
fn most_arrived(updates: &[Option<Update>], condition: Condition) -> Option<usize> {
    let seen = condition.value_that_rose().filter(|_| condition.is_unsigned())?;
    let (mut sum, mut count) = (0, 0);
    for update in updates {
        // A large amount may be a subtraction.
        let Some(Update::Add(amount @ ..0x8000_0000)) = *update else { return None };
        sum += amount;
        count += usize::from(sum <= seen);
    }
    Some(count)
}

#[test]
fn a_wait_needs_the_same_additions_however_many_have_arrived() {
    use crate::base::comparison::Comparison::Ge;

    let ones = [Some(Update::Add(1)); 3];
    for (target, seen) in [(1u64, 1), (1, 2), (1, 3), (2, 2), (2, 3), (3, 3)] {
        assert_eq!(needed(&ones, Condition::new(Ge, target, seen)), target as usize);
    }
    // This word may have started at -2, and the next has been lowered.
    assert_eq!(needed(&ones, Condition::new(Ge, 1i64, 1)), 3);
    let there_and_back = [5, u32::MAX.into(), 1].map(|amount| Some(Update::Add(amount)));
    assert_eq!(needed(&there_and_back, Condition::new(Ge, 5u32, 5)), 3);
}
