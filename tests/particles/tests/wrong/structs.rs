#[derive(Clone, Copy, polykern::Struct)]
union Either {
    whole: u32,
    real: f32,
}

#[derive(Clone, Copy, polykern::Struct)]
struct Range<T> {
    low: T,
    high: T,
}

fn main() {}
