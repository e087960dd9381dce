use polykern::ErrorKind::{Argument, Invalid};
use polykern_algo::{Expr, Op, Order};

use crate::harness::{Line, assert_refused, on_each};

#[test]
fn wrong_arguments_are_named_and_nothing_is_written() {
    on_each(|t| {
        let (algo, q) = (&t.algo, &t.queue);
        let (two, four, other, one) =
            (t.output::<u32>(2)?, t.output::<u32>(4)?, t.output::<u32>(4)?, t.output::<u32>(1)?);
        let (front, back, floats) = (four.view(..3)?, four.view(1..)?, t.output::<f32>(4)?);
        let each = |text| Expr::new(text).each("x", &four);
        let invalid = [
            (
                algo.reduce(q, &four, &two, Op::Sum),
                "`reduce`: `result` has 2 elements, but needs 1",
            ),
            (algo.reduce(q, Expr::new("i"), &one, Op::Sum), "the expression has no length"),
            (algo.reduce(q, &four, &four.view(..1)?, Op::Sum), "`result` overlaps `input`"),
            (algo.dot(q, &four, &two, &one), "`b` has 2 elements, but `a` has 4"),
            (
                algo.inclusive_scan(q, &four, &two, Op::Sum),
                "`output` has 2 elements, but `input` has 4",
            ),
            (algo.exclusive_scan(q, &front, &back, Op::Sum), "`output` overlaps `input`"),
            (
                algo.map(q, each("x + s").scalar("s", &two), &other),
                "`s` has 2 elements, but needs 1",
            ),
            (
                algo.map(q, each("x / s").scalar("s", &four.view(..1)?), &four),
                "`output` overlaps `s`",
            ),
            (algo.map(q, each("x").each("x", &four), &other), "the name `x` is taken"),
            (algo.map(q, each("x").value("big", [0u8; 1024]), &other), "at most 512 fit"),
            (
                algo.select(q, &four, "true", &two, &one),
                "`selected` has 2 elements, but `input` has 4",
            ),
            (algo.select(q, &four, "true", &four, &one), "`selected` overlaps `input`"),
            (algo.partition(q, &four, "true", &other, &other, &one), "`selected` overlaps `rest`"),
            (algo.unique(q, &four, &other, &two), "`count` has 2 elements"),
            (algo.sort_by_key(q, &four, &two), "`values` has 2 elements, but `keys` has 4"),
            (algo.sort_by_key(q, &front, &back), "`values` overlaps `keys`"),
            (
                algo.sort_with(q, &four, Order::ascending().bits(8..33)),
                "8..33 are not among the 32 of `u32`",
            ),
            (algo.argsort(q, &four, &two), "`indices` has 2 elements"),
            (algo.histogram(q, &four, 5..5, &two), "is empty"),
            (algo.histogram(q, &four, .., &two.view(..0)?), "`counts` has 0 elements"),
            (algo.histogram(q, &floats, 0.0..f32::NAN, &two), "is empty"),
            (algo.histogram(q, &floats, 0.0.., &two), "no finite width"),
            (algo.histogram_by_edges(q, &four, &other, &two), "one more than the 2 of `counts`"),
            (
                algo.segmented_reduce(q, &four, &other, &two, Op::Sum),
                "one more than the 2 of `results`",
            ),
            (
                algo.reduce_by_key(q, &four, &floats, &two, &floats, &one, Op::Sum),
                "`run_keys` has 2 elements",
            ),
            (
                algo.lower_bound(q, &four, &other, &two),
                "`places` has 2 elements, but `queries` has 4",
            ),
            (algo.gather(q, &four, &two, &other), "`target` has 4 elements, but `indices` has 2"),
            (algo.scatter(q, &two, &two, &two), "`target` overlaps `source`"),
        ];
        invalid
            .into_iter()
            .for_each(|(result, expected)| assert_refused(result, Invalid, expected));

        let (lines, askew) = (t.output::<Line>(2)?, four.cast::<u8>()?.view(1..9)?.cast::<u32>()?);
        let (large, total) = (t.output::<[u64; 16]>(2)?, t.output(1)?);
        assert_refused(
            algo.inclusive_scan(q, &lines, &lines, Op::Sum),
            Argument,
            "`Op::Sum` takes numbers, not `algo::harness::Line`",
        );
        assert_refused(
            algo.reduce(q, &large, &total, Op::custom("a", "a")),
            Argument,
            "at most 96",
        );
        assert_refused(
            algo.sort(q, &askew),
            Argument,
            "`keys` starts at byte 1, but `u32` needs a multiple of 4",
        );
        [two, four, other, one].iter().for_each(|it| t.expect(it, &[]));
        Ok(())
    });
}

#[test]
fn one_structs_array_gives_no_way_into_an_opaque_value() {
    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
    #[expect(non_snake_case, reason = "it has the name of the hidden field")]
    struct Lookalike {
        OpaqueWords: [u8; 64],
        ä: u8,
        ö: u8,
    }

    on_each(|t| {
        let (x, y) = (t.queue.zeros::<Lookalike>(1)?, t.queue.zeros::<[u32; 5]>(1)?);
        let out = t.output::<u32>(1)?;
        let map = |text| t.algo.map(&t.queue, Expr::new(text).each("x", &x).each("y", &y), &out);
        assert!(map("y.OpaqueWords[60]").is_err() && map("y._OpaqueWords[60]").is_err());
        map("x._OpaqueWords[60] + x.ue4 + x.uf6 + 1")?;
        assert_eq!(t.queue.download(&out)?, [1]);
        Ok(())
    });
}
