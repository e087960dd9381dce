//! Layouts as text.

use std::collections::BTreeMap;

use crate::FieldInfo;

/// The rows that are shown on either side of a difference.
const CONTEXT: usize = 16;

/// Each field's offset, and the field as `cells[0].mass: f32`. An array shows its first element.
pub fn rows(whole: &FieldInfo) -> Vec<(usize, String)> {
    let mut rows = Vec::new();
    add_rows(whole, "", 0, &mut rows);
    rows
}

fn add_rows(field: &FieldInfo, outer: &str, start: usize, rows: &mut Vec<(usize, String)>) {
    let dot = if outer.is_empty() || field.name.is_empty() { "" } else { "." };
    let mut path = format!("{outer}{dot}{}", field.name);
    if field.fields.is_empty() || field.len.is_some() {
        let colon = if path.is_empty() { "" } else { ": " };
        rows.push((start, format!("{path}{colon}{}", field.type_name())));
    }
    path += field.len.map_or("", |_| "[0]");
    field.fields.iter().for_each(|inner| add_rows(inner, &path, start + inner.offset, rows));
}

/// A table of both layouts, which points at the row of the byte `marked`. Each line starts with a
/// line break.
pub fn side_by_side(kernel: &FieldInfo, given: &FieldInfo, title: &str, marked: usize) -> String {
    let mut by_offset = BTreeMap::<usize, [Vec<String>; 2]>::new();
    for (side, whole) in [kernel, given].into_iter().enumerate() {
        for (offset, text) in rows(whole) {
            by_offset.entry(offset).or_default()[side].push(text);
        }
    }
    let (mut lines, mut mark) = (Vec::new(), 0);
    for (offset, sides) in by_offset {
        for row in 0..sides[0].len().max(sides[1].len()) {
            let [left, right] = sides.each_ref().map(|it| it.get(row).cloned().unwrap_or_default());
            mark = if offset <= marked { lines.len() } else { mark };
            lines.push((' ', offset.to_string(), left, right));
        }
    }
    lines.get_mut(mark).into_iter().for_each(|line| line.0 = '>');

    let gap = || (' ', "...".to_owned(), String::new(), String::new());
    if lines.len() > mark + CONTEXT + 1 {
        lines.splice(mark + CONTEXT + 1.., [gap()]);
    }
    if mark > CONTEXT {
        lines.splice(..mark - CONTEXT, [gap()]);
    }
    let left = format!("the kernel's {} ({} bytes)", kernel.element, kernel.size());
    lines.insert(0, (' ', "byte".into(), left, format!("{title} ({} bytes)", given.size())));

    let digits = lines.iter().map(|line| line.1.len()).max().unwrap_or(0);
    let width = lines.iter().map(|line| line.2.chars().count()).max().unwrap_or(0);
    let line = |(mark, offset, left, right): &(char, String, String, String)| {
        let padding = " ".repeat(width - left.chars().count());
        format!("\n  {mark} {offset:>digits$}  {left}{padding}  {right}").trim_end().to_owned()
    };
    lines.iter().map(line).collect()
}
