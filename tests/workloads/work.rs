// Works in one function, below another.
use std::time::Instant;

#[inline(never)]
fn leaf(seed: u64) -> u64 {
    let mut value = seed;
    let mut i = 0;
    while i < 1_000_000 {
        value = value.wrapping_mul(31) ^ (value >> 7) ^ i;
        i += 1;
    }
    value
}

#[inline(never)]
fn through() -> u64 {
    let (start, mut value) = (Instant::now(), 1);
    while start.elapsed().as_millis() < 400 {
        value = leaf(value);
    }
    value
}

fn main() {
    eprintln!("{}", through());
}
