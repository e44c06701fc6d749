// Two threads wait for a mutex, in a module that has the same name as Rust's own `core`.
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

static STATE: Mutex<u64> = Mutex::new(0);

mod core {
    #[inline(never)]
    pub fn tick() {
        let mut turns = super::STATE.lock().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
        *turns += 1;
    }
}

fn take_turns() {
    for _ in 0..10 {
        core::tick();
        thread::sleep(Duration::from_millis(1));
    }
}

fn main() {
    let other = thread::spawn(take_turns);
    take_turns();
    other.join().unwrap();
}
