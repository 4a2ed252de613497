// Debian 12's Rust has no std::hint::black_box.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn halve(n: i32) -> i32 {
    assert!(n % 2 == 0);
    n / 2
}

fn main() {
    for n in [8, 3, -6] {
        black_box(std::panic::catch_unwind(|| halve(black_box(n))).ok());
    }
}
