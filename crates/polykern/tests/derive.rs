//! The derive's output needs no `unsafe`, and none of the names that a program may have changed.

#![forbid(unsafe_code)]
#![deny(warnings)]

use polykern::derived::Describe;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
struct Line {
    slope: f32,
    count: u32,
}

mod shadowed {
    #![allow(dead_code)]

    struct Vec;
    struct FieldInfo;

    #[repr(C, packed)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
    #[polykern(instances(Path<u8, 3>))]
    pub(crate) struct Path<T, const N: usize> {
        r#type: T,
        #[cfg(any())]
        absent: u64,
        lines: [[super::Line; N]; 2],
        next: polykern::DevicePointer<f32>,
        foreign: std::num::Wrapping<u16>,
    }
}

fn fields<T: polykern::Struct>() -> Vec<String> {
    let fields = T::describe().fields;
    fields.iter().map(|it| format!("{} {}: {}", it.offset, it.name, it.type_name())).collect()
}

#[test]
fn fields_are_described() {
    assert_eq!(fields::<Line>(), ["0 slope: f32", "4 count: u32"]);
    let path = fields::<shadowed::Path<u8, 3>>();
    assert_eq!(path[..3], ["0 type: u8", "1 lines: [derive::Line; 6]", "49 next: u64"]);
    let foreign = &shadowed::Path::<u8, 3>::describe().fields[3];
    assert_eq!((foreign.offset, foreign.size(), foreign.fields.len()), (57, 2, 0));
}
