fn main() {
    let world = tally::init().unwrap();
    let mut count = 0;
    world.mailbox(|batch: tally::Batch<u8>| count += batch.len(), |_| println!("{count}")).unwrap();
}
