fn main() {
    let world = tally::init().unwrap();
    let mut kept = None;
    world.mailbox(|_: tally::Batch<u8>| (), |mailbox| kept = Some(mailbox)).unwrap();
}
