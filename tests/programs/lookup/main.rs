mod shapes {
    #[derive(Clone, Copy)]
    pub enum Kind { Square, Cube }

    impl Kind {
        #[inline(never)]
        pub fn work(self, side: usize) -> usize {
            match self { Kind::Square => side * side, Kind::Cube => side * side * side }
        }
    }
}

fn main() {
    let side = std::env::args().count();
    let kind = if side > 1 { shapes::Kind::Cube } else { shapes::Kind::Square };
    println!("{}", kind.work(side));
}
