//! `__attribute__((...))`.

use super::Checker;
use crate::ir::{Kernel, Type};
use crate::messages::{Checked, Message};
use crate::parse::ast::{Attribute, Expr, ExprKind};

/// Those that change nothing here.
const HARMLESS: &str = "const pure unused used maybe_unused deprecated nonnull noreturn nothrow convergent noduplicate \
    may_alias hot cold flatten artificial nosvm noalias warn_unused_result visibility weak optnone fallthrough \
    opencl_unroll_hint";
/// Those that the checker reads.
const KNOWN: &str = "aligned Alignas packed ext_vector_type overloadable always_inline noinline reqd_work_group_size \
    work_group_size_hint vec_type_hint launch_bounds wrapping";
/// Those that would change the meaning.
const REFUSED: &str =
    "vector_size mode address_space cleanup alias endian transparent_union enable_if";

pub(super) fn is_supported(name: &str) -> bool {
    [HARMLESS, KNOWN].iter().any(|list| has(list, name))
}

fn has(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|known| known == name)
}

/// What the attributes of one declaration say.
#[derive(Clone, Default)]
pub(super) struct Attributes {
    pub(super) align: Option<u64>,
    pub(super) is_packed: bool,
    pub(super) lanes: Option<u64>,
    pub(super) is_overloadable: bool,
    pub(super) inlines: Option<bool>,
    pub(super) wraps: bool,
    pub(super) kernel: Kernel,
}

impl Checker<'_> {
    pub(super) fn attributes(&mut self, lists: [&[Attribute]; 2]) -> Checked<Attributes> {
        let mut all = Attributes::default();
        for Attribute { name, arguments } in lists.into_iter().flatten() {
            let word = self.text(name.symbol).trim_matches('_').to_owned();
            match (&*word, &arguments[..]) {
                ("aligned" | "Alignas", [] | [_]) => {
                    let align = arguments.first().map_or(Ok(16), |it| self.alignment(it))?;
                    all.align = all.align.max(Some(align));
                }
                ("packed", []) => all.is_packed = true,
                ("ext_vector_type", [lanes]) => all.lanes = Some(self.count(lanes)?),
                ("wrapping", []) => all.wraps = true,
                ("overloadable", []) => all.is_overloadable = true,
                ("always_inline" | "noinline", []) => all.inlines = Some(word == "always_inline"),
                ("reqd_work_group_size", [x, y, z]) => {
                    all.kernel.group_size.get_or_insert([
                        self.side(x)?,
                        self.side(y)?,
                        self.side(z)?,
                    ]);
                }
                ("work_group_size_hint", [x, y, z]) => {
                    all.kernel.hints.push(format!(
                        "{word}({},{},{})",
                        self.side(x)?,
                        self.side(y)?,
                        self.side(z)?
                    ));
                }
                ("vec_type_hint", [hint]) => {
                    let ty = self.type_of(hint)?;
                    all.kernel.hints.extend(
                        ty.scalar().map(|_| format!("{word}({})", self.program.types.show(ty))),
                    );
                }
                ("launch_bounds", [_] | [_, _]) => {
                    all.kernel.launch_bounds =
                        arguments.iter().map(|it| self.count(it)).collect::<Checked<_>>()?;
                }
                _ if has(KNOWN, &word) => {
                    return Err(self.error(
                        name.span,
                        format_args!("`{word}` has the wrong count of arguments"),
                    ));
                }
                _ if has(REFUSED, &word) => {
                    return Err(self.error(
                        name.span,
                        format_args!("the attribute `{word}` is not supported"),
                    ));
                }
                _ if has(HARMLESS, &word) || self.is_in_library => {}
                _ => {
                    let warning = Message::warning(
                        name.span,
                        format_args!("the attribute `{word}` is unknown, and has no effect"),
                    );
                    self.report(warning.suggest(&word, KNOWN.split_whitespace()));
                }
            }
        }
        Ok(all)
    }

    fn alignment(&mut self, expr: &Expr) -> Checked<u64> {
        let align = match expr.kind {
            ExprKind::Type(_) => self.type_of(expr).map(|ty: Type| self.program.types.align(ty))?,
            _ => self.count(expr)?,
        };
        if !align.is_power_of_two() || align > 4096 {
            return Err(self.error(
                expr.span,
                format_args!("an alignment is a power of two up to 4096, not {align}"),
            ));
        }
        Ok(align)
    }

    fn side(&mut self, expr: &Expr) -> Checked<u64> {
        let side = self.count(expr)?;
        if !(1..=1 << 20).contains(&side) {
            return Err(self.error(expr.span, format_args!("a group cannot have a side of {side}")));
        }
        Ok(side)
    }
}
