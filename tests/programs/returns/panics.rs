// A panic that unwinds through a destructor and is caught.
struct Guard;

impl Drop for Guard {
    fn drop(&mut self) { println!("dropped"); }
}

#[inline(never)]
fn pick(items: &[u32], index: usize) -> u32 {
    let _guard = Guard;
    items[index]
}

fn main() {
    let mut line = String::new();
    println!("ready");
    std::io::stdin().read_line(&mut line).unwrap();
    std::panic::set_hook(Box::new(|_| println!("panicked")));
    println!("{:?}", std::panic::catch_unwind(|| pick(&[7], line.len())).ok());
    std::process::exit(3);
}
