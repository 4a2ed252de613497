use semver::{Version, VersionReq};

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let mut versions: Vec<Version> = words.iter().filter_map(|word| word.parse().ok()).collect();
    versions.sort();
    for word in &words {
        match VersionReq::parse(word) {
            Ok(request) => versions.iter().for_each(|version| println!("{} {} {}", request, version, request.matches(version))),
            Err(error) => println!("{}", error),
        }
    }
}
