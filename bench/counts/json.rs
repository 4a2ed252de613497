fn main() {
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
    let mut shop = json::parse(&text).unwrap();
    let copy = shop.clone();
    for item in shop["items"].members_mut() {
        item["twice"] = (item["price"].as_f64().unwrap() * 2.0).into();
        item["tags"].push("new").ok();
        item.remove("sold");
    }
    for (key, value) in shop.entries() {
        println!("{} {} {} {:?}", key, value.len(), *value == copy[key], value.as_i32());
    }
    println!("{}\n{}\n{}", shop.dump(), copy.pretty(2), json::parse("[1, tru]").unwrap_err());
}
