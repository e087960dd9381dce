use polykern::{ErrorKind, Result};
use polykern_algo::{Expr, Op};

use crate::harness::{Sample, Target, assert_refused, on_each, random_bits};

#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
struct Pair(u16, u16);

/// It has the name of one of the kernels' own types, and fields that C or Rust reserve.
#[repr(C, packed)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
struct Total {
    r#type: u8,
    local: i32,
    pairs: [Pair; 2],
    grid: [[u8; 2]; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
struct Wide {
    lanes: [u64; 12],
}

#[test]
fn fields_are_found_and_integers_never_trap() {
    on_each(|t| {
        let mut totals = random_bits::<Total>(101, 13);
        (totals[0].local, totals[0].r#type, totals[1].r#type) = (i32::MIN, 0, 1);
        let text = "(int4)(t.pairs[1]._0 + t.grid[5], t._local / (t.type - 1),\n t._local % (t.type - 1), -t._local * own._1)";
        let output = t.output::<[i32; 4]>(totals.len())?;
        t.algo.map(
            &t.queue,
            Expr::new(text).each("t", &t.upload(&totals)?).value("own", Pair(2, 3)),
            &output,
        )?;
        let expected = totals.iter().map(|&Total { r#type, local, pairs, grid }| {
            let (sum, by) = (i32::from(pairs[1].0) + i32::from(grid[2][1]), i32::from(r#type) - 1);
            let (quotient, rest) =
                if by == 0 { (0, local) } else { (local.wrapping_div(by), local.wrapping_rem(by)) };
            [sum, quotient, rest, local.wrapping_mul(-3)]
        });
        t.expect(&output, &Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn text_that_could_reach_memory_is_refused_at_its_place() {
    const CASES: &[(&str, u32, &str)] = &[
        ("", 1, "expected a value at the end"),
        ("t.type +", 9, "expected a value at the end"),
        ("(1", 3, "expected `)`"),
        ("1); } void f() { (1", 2, "expected an operator, found `)`"),
        ("1; 2", 2, "found `;`"),
        ("1 // 2", 3, "found `//`"),
        ("1 /* 2 */", 3, "found `/*`"),
        ("1\n#define RUN 9", 1, "found `#`"),
        ("1 \\\n", 3, "found `\\\\`"),
        ("({ 1; })", 2, "expected a value, found `{`"),
        ("\"text\"[9]", 1, "expected a value"),
        ("i = 1", 3, "cannot assign"),
        ("i++", 2, "found `++`"),
        ("&i", 1, "expected a value, found `&`"),
        ("*t.grid", 1, "expected a value, found `*`"),
        ("(int)*t.grid", 6, "expected a value, found `*`"),
        ("(int*)i", 2, "a type goes in a cast"),
        ("t.pairs->_0", 8, "found `->`"),
        ("t.grid[6]", 8, "a number below 6"),
        ("t.grid[i]", 8, "a number below 6"),
        ("t.grid[1 + 9]", 8, "a number below 6"),
        ("(t.grid + 9)[0]", 13, "only an array in a struct has an index"),
        ("t.grid<:9:>", 7, "found `<:`"),
        ("t.RUN", 3, "expected a field"),
        ("vload2(9, t.grid).x", 1, "cannot call `vload2`"),
        ("barrier(1)", 1, "cannot call `barrier`"),
        ("Given0", 1, "unknown name `Given0`; there are `t`, `i`"),
        ("t.type + é", 10, "found `é`"),
        // The compiler finds these.
        ("1 + t.tipe", 7, "tipe"),
        ("1 + sqrt(t)", 5, "sqrt"),
    ];
    on_each(|t| {
        let (totals, output) = (t.output::<Total>(1)?, t.output::<u32>(1)?);
        for &(text, column, expected) in CASES {
            let error =
                t.algo.map(&t.queue, Expr::new(text).each("t", &totals), &output).expect_err(text);
            let place = error.diagnostics().first().map(|it| (it.file.as_deref(), it.column));
            assert_eq!(place, Some((Some("expression"), Some(column))), "{text}: {error}");
            assert_refused(Err(error), ErrorKind::Compile, expected);
        }
        let scan = |op| t.algo.inclusive_scan(&t.queue, &output, &output, op);
        assert_refused(
            scan(Op::custom("a + c", "0")),
            ErrorKind::Compile,
            "--> operator:1:5\n  |\n1 | a + c\n  |     ^",
        );
        assert_refused(scan(Op::custom("a + b", "a")), ErrorKind::Compile, "--> identity:1:1");
        for name in ["unsigned", "x = 1, y", "RUN", "", "pk_x", "i"] {
            let named = t.algo.map(&t.queue, Expr::new("1").value(name, 1), &output);
            assert_refused(named, ErrorKind::Invalid, "name");
        }
        Ok(())
    });
}

/// Vectors lane by lane, an expression that widens, and the largest struct that an operator takes.
pub(crate) fn other_types(t: &Target) -> Result<()> {
    let len = 9001;
    let (vectors, greatest) = (random_bits::<[i16; 4]>(len, 14), t.output(1)?);
    t.algo.reduce(&t.queue, &t.upload(&vectors)?, &greatest, Op::Max)?;
    t.expect(
        &greatest,
        &[[0, 1, 2, 3].map(|lane| vectors.iter().map(|it| it[lane]).max().unwrap())],
    );

    let least = t.output(1)?;
    t.algo.reduce(&t.queue, &t.upload(&[[1.0, 0.0], [f64::NAN, -0.0]])?, &least, Op::Min)?;
    t.expect(&least, &[[1.0, -0.0]]);

    let (bytes, product) = (random_bits::<[u8; 3]>(len, 15), t.output::<u64>(1)?);
    t.algo.reduce(
        &t.queue,
        Expr::new("rgb.z | 1").each("rgb", &t.upload(&bytes)?),
        &product,
        Op::Product,
    )?;
    t.expect(&product, &[bytes.iter().map(|it| u64::from(it[2] | 1)).fold(1, u64::times)]);

    let lanes = Vec::from_iter((0..12).map(|lane| format!("a.lanes[{lane}] ^ b.lanes[{lane}]")));
    let text = format!("(Wide){{{{{}}}}}", lanes.join(", "));
    let (op, wides) =
        (Op::custom(&text, "(Wide){{0}}").commutative(), random_bits::<Wide>(len, 16));
    let xor = |a: Wide, b: Wide| Wide {
        lanes: std::array::from_fn(|lane| a.lanes[lane] ^ b.lanes[lane]),
    };
    let (totals, total) =
        (crate::scans::totals(&wides, Wide { lanes: [0; 12] }, xor), t.output(1)?);
    t.algo.reduce(&t.queue, &t.upload(&wides)?, &total, op)?;
    t.expect(&total, &totals[len..]);
    crate::scans::scan(t, &wides, op, &totals)
}
