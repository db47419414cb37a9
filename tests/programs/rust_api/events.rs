//! The events that the Rust API's counters report to the checker and to sanitizers.

use std::sync::Mutex;

use tally::raw::instrument::{self, ProgramEvent, SyncObject};

static RECORD: Mutex<Vec<(&str, &str, SyncObject)>> = Mutex::new(Vec::new());

pub fn of_counters() -> tally::Result<()> {
    instrument::subscribe(|routine, event| match *event {
        ProgramEvent::Release(object) => RECORD.lock().unwrap().push((routine, "release", object)),
        ProgramEvent::Acquire(object) => RECORD.lock().unwrap().push((routine, "acquire", object)),
        _ => {}
    });
    let world = tally::init()?;
    let counter = world.counter();
    RECORD.lock().unwrap().clear();
    counter.add(2);
    assert_eq!((counter.read(), counter.read_errors()), (2, 0));
    counter.wait(2)?;

    let record = RECORD.lock().unwrap().clone();
    let object = record[0].2;
    assert!(matches!(object, SyncObject::Counter(_)), "{record:?}");
    let expected = [
        ("Counter::add", "release", object),
        ("Counter::read", "acquire", object),
        ("Counter::read_errors", "acquire", object),
        ("Counter::wait", "acquire", object),
    ];
    assert_eq!(record, expected);
    world.finalize();
    Ok(())
}
