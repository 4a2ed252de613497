#![allow(dead_code)]
use std::convert::Infallible;
use std::num::NonZeroU32;

// std::hint::black_box, which Rust 1.63 lacks.
fn hide<T>(mut value: T) -> T {
    unsafe { std::arch::asm!("/* {} */", in(reg) &mut value) };
    value
}

enum Colour { Red, Green }
enum Shape { Dot, Pair(u8, i64), Move { x: i32, y: i32 }, Tinted(Colour) }
enum Only { It(u16) }

struct All {
    shapes: [Shape; 4],
    nested: [Option<Option<bool>>; 3],
    niche: [Option<NonZeroU32>; 2],
    wide: [Option<u128>; 2],
    letter: Option<Colour>,
    sure: Result<u8, Infallible>,
    doomed: Result<Infallible, u8>,
    unit: Result<(), i8>,
    only: Only,
}

#[inline(never)] fn show(all: &All) { hide(all); }
#[inline(never)] fn pick(n: &Option<u32>) { hide(n); }
#[inline(never)] fn generic<T>(n: &Option<T>) { hide(n); hide(std::any::type_name::<T>()); }

#[inline(never)] fn r_number(n: i32) -> i32 { hide(n) - 5 }
#[inline(never)] fn r_option(n: u32) -> Option<u32> { hide(n).checked_sub(1) }
#[inline(never)] fn r_niche(n: u32) -> Option<NonZeroU32> { NonZeroU32::new(hide(n)) }
#[inline(never)] fn r_pair(n: u64) -> (u64, u64) { (hide(n), hide(n) + 1) }
#[inline(never)] fn r_large(n: u64) -> [u64; 3] { [hide(n); 3] }
#[inline(never)] fn r_unused(n: u64) -> u64 { hide(n) * 77 }
#[inline(never)] fn r_known(n: u64) -> u64 { hide(n + 1); 42 }

fn main() {
    show(&All {
        shapes: [Shape::Dot, Shape::Pair(1, -2), Shape::Move { x: 3, y: 4 }, Shape::Tinted(Colour::Green)],
        nested: [None, Some(None), Some(Some(true))],
        niche: [None, NonZeroU32::new(6)],
        wide: [None, Some(7)],
        letter: None,
        sure: Ok(8),
        doomed: Err(9),
        unit: Ok(()),
        only: Only::It(10),
    });
    // A None keeps the bytes of the Some before it.
    let mut slot = None;
    for n in [Some(4), None, Some(5), None, Some(4)] {
        match n {
            Some(n) => slot = Some(n),
            None => drop(slot.take()),
        }
        pick(&slot);
    }
    generic(hide(&Some(-1i32)));
    generic(hide(&Some(0.5f32)));
    hide(r_number(hide(3)));
    hide(r_option(hide(5)));
    hide(r_option(hide(0)));
    hide(r_niche(hide(6)));
    hide(r_pair(hide(7)));
    hide(r_large(hide(8)));
    r_unused(hide(9));
    hide(r_known(hide(9)));
}
