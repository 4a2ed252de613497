use std::hint::black_box;

trait Shape { fn area(&self) -> u32; }
struct Square(u32);
struct Circle(u32);
impl Shape for Square { #[inline(never)] fn area(&self) -> u32 { self.0 * self.0 } }
impl Shape for Circle { #[inline(never)] fn area(&self) -> u32 { 3 * self.0 * self.0 } }

#[inline(never)] fn twice<T: std::ops::Add<Output = T> + Copy>(n: T) -> T { n + n }
// LLVM merges these two.
#[no_mangle] #[inline(never)] pub fn left(n: u32) -> u32 { n * 7 + 1 }
#[no_mangle] #[inline(never)] pub fn right(n: u32) -> u32 { n * 7 + 1 }

fn main() {
    let shapes: [&dyn Shape; 3] = [&Square(2), &Circle(1), &Circle(2)];
    for shape in black_box(shapes) { black_box(shape.area()); }
    black_box((twice(black_box(1u8)), twice(black_box(1.0f64)), twice(black_box(2.0f64))));
    black_box((left(black_box(1)), right(black_box(2))));
}
