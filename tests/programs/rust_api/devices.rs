//! Device arrays: `rust_api device_NAME`. The stand-ins fault if the CPU touches one.

use tally::domain::Domain;
use tally::{Accelerator, ErrorKind, Reduction, Result, Signal, Slot, Strided, World};

use crate::{next, previous};

type Slots<D> = [Slot<u32, true, D>];

/// Long enough to be staged in more than one way: in packets when halved, and through a staging area when whole.
const LEN: usize = 40_000;

pub fn run(scenario: &str) -> Result<()> {
    let world = match scenario {
        "absent" => return absent(),
        "early" => tally::init_with_device(Accelerator::Any)?,
        _ => tally::init()?,
    };
    let is_odd = world.pe() == 1;
    match scenario {
        "early" | "late" => work(&world)?,
        "private" => private(&world, false)?,
        "private_as_remote" => private(&world, true)?,
        "lengths_differ" => drop(world.alloc_device::<u8>(10 + world.pe())?),
        "domains_differ" if is_odd => drop(world.alloc::<u8>(10)?),
        "domains_differ" => drop(world.alloc_device::<u8>(10)?),
        "frees_differ" => {
            let (first, second) = (world.alloc_device::<u8>(10)?, world.alloc_device::<u8>(10)?);
            if is_odd { first } else { second }.free()
        }
        unknown => panic!("no scenario is named {unknown}"),
    }
    world.finalize();
    println!("ok");
    Ok(())
}

fn absent() -> Result<()> {
    assert_eq!(tally::init_with_device(Accelerator::Cuda).unwrap_err().kind(), ErrorKind::Resource);
    let world = tally::init()?;
    let cause = world.alloc_device::<u8>(1).unwrap_err();
    assert_eq!(world.reduce_value(1, Reduction::SUM), world.n_pes());
    world.finalize();
    println!("{cause}");
    Ok(())
}

fn work(world: &World) -> Result<()> {
    let (host, other_host) = (world.alloc(LEN)?, world.alloc(LEN)?);
    let (device, other_device) = (world.alloc_device(LEN)?, world.alloc_device(LEN)?);
    assert_eq!(device.to_vec(), [0; LEN]);
    assert_eq!(world.alloc_device::<u8>(1 << 50).unwrap_err().kind(), ErrorKind::OutOfMemory);
    pairing(world, &device, &other_device)?;
    pairing(world, &device, &host)?;
    pairing(world, &other_host, &device)?;

    tally::copy(&device[..5], &[1, 2, 3, 4, 5]);
    tally::copy(&device[1..5], &device[..4]);
    tally::copy(&device[LEN..], &[]);
    assert_eq!(read(&device[..5]), [1, 1, 2, 3, 4]);

    // A block that is used again is zeroed again.
    let address = device.as_ptr();
    device.free();
    let again = world.alloc_device::<u32>(LEN)?;
    assert_eq!((again.as_ptr(), again.to_vec()), (address, vec![0; LEN]));
    world.alloc_device::<u32>(0)?.free();

    let words = world.alloc_device_atomic::<u64>(2)?;
    world.add(&words[0], 2, 0);
    assert_eq!(world.swap(&words[1], 7, next(world)), 0);
    world.barrier();
    assert_eq!((world.load(&words[0], 0), words.to_vec()[1]), (2 * world.n_pes() as u64, 7));
    Ok(())
}

fn pairing(world: &World, dest: &Slots<impl Domain>, source: &Slots<impl Domain>) -> Result<()> {
    transfers(world, dest, source)?;
    collectives(world, dest, source)
}

fn read(slots: &Slots<impl Domain>) -> Vec<u32> {
    let mut values = vec![0; slots.len()];
    tally::copy(&mut values, slots);
    values
}

/// Values that differ by PE and by round.
fn contents(pe: usize, round: u32, len: usize) -> Vec<u32> {
    (0..len as u32).map(|index| index * 100 + round * 10 + pe as u32).collect()
}

fn transfers(world: &World, remote: &Slots<impl Domain>, local: &Slots<impl Domain>) -> Result<()> {
    let (me, to, from) = (world.pe(), next(world), previous(world));
    let (arrived, go) = (world.alloc_atomic::<u64>(1)?, world.counter());
    let signal = Signal::Add(&arrived[0], 1);
    let halves = Strided { count: 2, block: LEN / 2, dest_stride: LEN / 2, source_stride: LEN / 2 };
    let puts: [&dyn Fn(); 8] = [
        &|| world.put_into(remote, local, to),
        &|| world.scope(|scope| scope.put_into(remote, local, to)),
        &|| world.put_strided_into(remote, local, halves, to),
        &|| world.put_signal_into(remote, local, signal, to),
        &|| world.scope(|scope| scope.put_signal_into(remote, local, signal, to)),
        &|| world.scope(|scope| drop(scope.put_signal_triggered_into(remote, local, signal, to, &go, 0))),
        &|| world.scope(|scope| drop((scope.put_triggered_into(remote, local, to, &go, 1), go.add(1)))),
        &|| world.scope(|scope| drop(scope.start_put(remote, Vec::leak(read(local)), to))),
    ];
    for (put, round) in puts.into_iter().zip(0..) {
        tally::copy(local, &contents(me, round, LEN));
        world.barrier();
        put();
        match round {
            3..=5 => _ = world.wait_until(&arrived[0], |count| count >= u64::from(round) - 2),
            _ => world.barrier(),
        }
        assert!(read(remote) == contents(from, round, LEN), "put {round}");
    }
    let gets: [&dyn Fn(); 3] = [
        &|| world.get_from(local, remote, to),
        &|| world.scope(|scope| scope.get_from(local, remote, to)),
        &|| world.get_strided_from(local, remote, halves, to),
    ];
    for (get, round) in gets.into_iter().zip(0..) {
        tally::copy(remote, &contents(me, round, LEN));
        world.barrier();
        get();
        assert!(read(local) == contents(to, round, LEN), "get {round}");
        world.barrier();
    }
    world.put_value(&remote[1], 77, to);
    world.barrier();
    assert_eq!(world.get_value(&remote[1], from), 77);
    arrived.free();
    Ok(())
}

fn collectives(world: &World, dest: &Slots<impl Domain>, source: &Slots<impl Domain>) -> Result<()> {
    let (me, n) = (world.pe(), world.n_pes());
    let (each, source) = (&dest[..n], &source[..n]);
    tally::copy(source, &contents(me, 0, n));
    let value = |pe: usize, index: usize| contents(pe, 0, n)[index];
    let check = |what: &str, call: &dyn Fn(), expected: &dyn Fn(usize) -> u32| {
        tally::copy(each, &vec![u32::MAX; n]);
        world.barrier();
        call();
        assert_eq!(read(each), Vec::from_iter((0..n).map(expected)), "{what}");
        world.barrier();
    };
    let sum_of = |members: usize| move |index| (0..members).map(|pe| value(pe, index)).sum();
    let (first_of_each, exchanged) = (|pe| value(pe, 0), |pe| value(pe, me));
    check("broadcast", &|| world.broadcast_into(each, source, n - 1), &|index| value(n - 1, index));
    check("reduce", &|| world.reduce_into(each, source, Reduction::SUM), &sum_of(n));
    let start = || world.start_broadcast_into(each, source, 0).wait(1).unwrap();
    check("start_broadcast", &start, &|index| value(0, index));
    check("exclusive scan", &|| world.exclusive_scan_into(each, source, Reduction::SUM), &sum_of(me));
    check("start_all_to_all", &|| world.start_all_to_all_into(each, source).wait(1).unwrap(), &exchanged);
    check(
        "own reduction",
        &|| world.reduce_into(each, source, Reduction::new(u32::wrapping_add)),
        &sum_of(n),
    );
    check(
        "start_reduce",
        &|| world.start_reduce_into(each, source, Reduction::SUM).wait(1).unwrap(),
        &sum_of(n),
    );
    check("scan", &|| world.inclusive_scan_into(each, source, Reduction::SUM), &sum_of(me + 1));
    check("all_gather", &|| world.all_gather_into(each, &source[..1]), &first_of_each);
    check(
        "collect",
        &|| assert_eq!(world.collect_into(dest, &source[..1]).unwrap().len(), n),
        &first_of_each,
    );
    check("all_to_all", &|| world.all_to_all_into(each, source), &exchanged);
    check("all_to_all_strided", &|| world.all_to_all_strided_into(each, source, 1, 1, 1), &exchanged);
    let (ones, received) = (vec![1; n], world.alloc(n)?);
    check(
        "all_to_all_v",
        &|| _ = world.all_to_all_v(dest, &mut vec![0; n], source, &ones).unwrap(),
        &exchanged,
    );
    let start = || world.start_all_to_all_v(dest, &received, source, &ones).wait(1).unwrap();
    check("start_all_to_all_v", &start, &exchanged);
    received.free();
    Ok(())
}

#[allow(unsafe_code, reason = "it calls the driver, as cudarc would")]
fn private(world: &World, as_remote: bool) -> Result<()> {
    let remote = world.alloc_device(LEN)?;
    let (mut address, mut on_host) = (0_u64, [0_u32]);
    // SAFETY: Tally has loaded the driver and made a context current, and the function has this type. The block is never
    // freed, and the host's array is refused before it is used.
    let local = unsafe {
        let driver = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_NOW);
        let allocate: Option<extern "C" fn(&mut u64, usize) -> u32> =
            std::mem::transmute(libc::dlsym(driver, c"cuMemAlloc_v2".as_ptr()));
        assert_eq!(allocate.unwrap()(&mut address, LEN * size_of::<u32>()), 0);
        let refusal = world.device_slots(on_host.as_mut_ptr(), 1).err();
        assert_eq!(refusal.unwrap().kind(), ErrorKind::InvalidArgument);
        world.device_slots(address as *mut u32, LEN)?
    };
    if as_remote { transfers(world, local, &remote) } else { transfers(world, &remote, local) }
}
