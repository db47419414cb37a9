fn main() {
    let modulus = std::env::args().count() as u64;
    tally::Reduction::new(move |left: u64, right| (left + right) % modulus);
}
