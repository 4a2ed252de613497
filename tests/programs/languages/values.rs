// Each function prints what a probe on it must show.
use std::rc::Rc;
use std::sync::Arc;

pub struct Job {
    id: u32,
    name: String,
}

macro_rules! shown {
    ($($name:ident: $type:ty),*) => {$(
        #[inline(never)]
        fn $name(v: $type) {
            println!("{} v={:?}", stringify!($name), v);
        }
    )*};
}

shown!(text: &str, string: String, string_ref: &String, slice: &[i16], vector: Vec<u64>,
       strings: &Vec<String>, boxed: Box<str>, shared: Arc<str>, shared_slice: Rc<[u32]>,
       shared_string: Arc<String>, maybe: Option<&str>, maybe_string: Option<String>,
       result: Result<Vec<u8>, String>, path: &std::path::Path);

#[inline(never)]
fn pointers(b: Box<Job>, r: Rc<Job>, a: &Arc<Job>, v: &Vec<Job>) {
    println!("pointers b={} r={:?} a={} n={} last={:?}", b.id, r.name, a.id, v.len(), v[1].name);
    eprint!("{:.0}", format!("{:p}{:p}{:p}{:p}", &b, &r, &a, &v));
}

#[inline(never)]
fn load(line: &str) -> Result<Vec<u16>, String> {
    if line.is_empty() { Ok(vec![7]) } else { Err(line.into()) }
}

fn main() {
    let one = std::env::args().count();
    let line = "north,up".repeat(one);
    let job = |id: u32| Job { id, name: format!("job{}", id) };

    text(&line[..5]);
    text(&line[8..]);
    string(line.clone());
    string(String::new());
    string_ref(&line);
    string_ref(&line.to_uppercase());
    slice(&vec![4, -5, 6][one..]);
    slice(&[]);
    vector(vec![1, 2]);
    strings(&line.split(',').map(String::from).collect());
    strings(&Vec::new());
    boxed(line.clone().into());
    shared(line.clone().into());
    shared_slice(vec![7; one + 1].into());
    shared_string(Arc::new(line.clone()));
    maybe(line.get(6..));
    maybe(line.get(60..));
    maybe_string(Some(line.clone()));
    maybe_string(None);
    eprint!("{:.0}", format!("{:?}{:?}", load(&line), load(&line[8..])));
    result(Ok(vec![1, 2]));
    result(Err(line.clone()));
    path(line.as_ref());
    pointers(Box::new(job(1)), Rc::new(job(2)), &Arc::new(job(3)), &vec![job(4), job(5)]);
}
