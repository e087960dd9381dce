//! The built-in functions that the library leaves to the device.

use polykern_core::machine::{Input, Number, Operation, Operator, Query, Register};

use super::assembler::{Assembled, Assembler};
use super::values::{Leaf, Value, number_of, vector};
use crate::flat::{Call, Role};
use crate::ir::{Expr, ExprKind, Id, Scalar, Type};
use crate::literals;

/// Each with its answer beyond the third side.
const QUERIES: [(&str, Query, u64); 7] = [
    ("get_global_id", Query::GlobalId, 0),
    ("get_global_size", Query::GlobalSize, 1),
    ("get_global_offset", Query::GlobalOffset, 0),
    ("get_local_id", Query::LocalId, 0),
    ("get_local_size", Query::LocalSize, 1),
    ("get_group_id", Query::GroupId, 0),
    ("get_num_groups", Query::NumGroups, 1),
];

/// The `CLK_` bits of a read with no sampler: the nearest pixel, or zero outside the image.
const NO_SAMPLER: u64 = 0x14;

fn registers<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<Register> {
    values.into_iter().flatten().map(|leaf| leaf.register).collect()
}

impl Assembler<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Assembled<Value> {
        let Expr { ref kind, ty, .. } = self.program[call.expr];
        match (kind, &call.access) {
            (ExprKind::Call(_, arguments), _) if call.role == Role::Barrier => {
                let flags = self.scalar(arguments[0])?;
                self.perform(Operation::Barrier, Number::U32, &[flags]);
                Ok(Vec::new())
            }
            (ExprKind::Call(function, arguments), Some(access)) => {
                let name = self.session.names.text(self.program.functions[*function].name);
                let name = name.rsplit('_').next().unwrap_or(name).to_owned();
                let (values, address) = (self.values(&arguments[1..])?, self.locate(access)?);
                let operands = [&address.operands[..], &registers(&values)].concat();
                let old = Leaf::only(ty.scalar().unwrap_or(Scalar::Int), 0);
                let number = number_of(old.scalar);
                let atomic = Operation::Atomic(address.of(old), name, number);
                Ok(vec![old.with(self.compute_as(number, atomic, address.number, &operands))])
            }
            _ => self.value(call.expr),
        }
    }

    fn values(&mut self, arguments: &[Id<Expr>]) -> Assembled<Vec<Value>> {
        arguments.iter().map(|&it| self.value(it)).collect()
    }

    pub(super) fn native(
        &mut self,
        name: &str,
        arguments: &[Id<Expr>],
        ty: Type,
    ) -> Assembled<Value> {
        let scalar = ty.scalar().unwrap_or(Scalar::Int);
        if name.starts_with('"') {
            let text = self.statics.add([self.text(name)?, vec![0]].concat());
            return Ok(vector(Scalar::ULong, [self.input(Input::Static(text))]));
        } else if let ("printf", [format, rest @ ..]) = (name, arguments)
            && let ExprKind::Native(format, _) = self.program[*format].kind
        {
            let (format, values) =
                (self.text(self.session.names.text(format))?, self.values(rest)?);
            let numbers = values.iter().map(|it| number_of(it[0].scalar)).collect();
            self.perform(Operation::Print(format, numbers), Number::U32, &registers(&values));
            return self.extract(&[], 0, ty);
        } else if let Some(&(_, query, beyond)) = QUERIES.iter().find(|it| it.0 == name) {
            let answer = self.query(query, beyond, arguments[0])?;
            return Ok(vector(scalar, [self.convert(answer, Scalar::ULong, scalar)]));
        }
        let values = self.values(arguments)?;
        let (all, number) = (registers(&values), number_of(scalar));
        let lanes = match name {
            "get_work_dim()" => vec![self.input(Input::Query(Query::WorkDim, 0))],
            "::__syncthreads_or" => vec![self.compute(Operation::Any, number, &all)],
            "::__syncthreads_and" => {
                let fails = self.with_constant(Operator::Equal, number, all[0], 0);
                let any_fails = self.compute(Operation::Any, number, &[fails]);
                vec![self.with_constant(Operator::Equal, number, any_fails, 0)]
            }
            // Their first argument names the lanes that take part, which are the active ones.
            "::__ballot_sync" => vec![self.compute(Operation::Ballot, number, &all[1..])],
            "::__shfl_sync" | "::__shfl_xor_sync" => {
                let shuffle = Operation::Shuffle { is_xor: name.contains("xor") };
                vec![self.compute(shuffle, number, &all[1..])]
            }
            _ if name.ends_with("MEM_FENCE)") => {
                let is_fence = name.starts_with("mem_fence");
                self.control(if is_fence { Operation::Fence } else { Operation::SubGroupBarrier });
                Vec::new()
            }
            _ if name.contains("_image") => self.image_function(name, &values, scalar),
            _ => (0..ty.lanes().into())
                .map(|lane| self.function(name, &values, lane, scalar))
                .collect(),
        };
        Ok(vector(scalar, lanes))
    }

    fn text(&self, literal: &str) -> Assembled<Vec<u8>> {
        literals::bytes(literal).or_else(|problem| self.refuse(&problem))
    }

    fn query(&mut self, query: Query, beyond: u64, side: Id<Expr>) -> Assembled<Register> {
        let beyond = self.constant(beyond);
        Ok(match self.program.bits_of(side) {
            Some(side @ 0..3) => self.input(Input::Query(query, side as usize)),
            Some(_) => beyond,
            None => {
                let asked = self.scalar(side)?;
                (0..3).fold(beyond, |other, side| {
                    let is_it =
                        self.with_constant(Operator::Equal, Number::U32, asked, side as u64);
                    let answer = self.input(Input::Query(query, side));
                    self.compute(Operation::Select, Number::U64, &[is_it, answer, other])
                })
            }
        })
    }

    fn image_function(&mut self, name: &str, values: &[Value], result: Scalar) -> Vec<Register> {
        if let Some(fact) = name.strip_prefix("get_image_") {
            let fact =
                self.compute(Operation::ImageFact(fact.into()), Number::I32, &registers(values));
            return vec![self.convert(fact, Scalar::Int, result)];
        } else if name.starts_with("write") {
            let operands = registers([&values[0], &values[2], &values[1]]);
            self.perform(Operation::WriteImage, Number::I32, &operands);
            return Vec::new();
        }
        let (mut operands, position) = (registers(values), values[values.len() - 1][0]);
        if values.len() == 2 {
            operands.insert(1, self.constant(NO_SAMPLER));
        }
        self.perform(Operation::ReadImage, number_of(position.scalar), &operands);
        (0..4).map(|channel| self.compute(Operation::Channel(channel), Number::U32, &[])).collect()
    }

    fn function(&mut self, name: &str, values: &[Value], lane: usize, result: Scalar) -> Register {
        let mut operands = Vec::from_iter(values.iter().map(|it| it[lane].register));
        let scalar = values[0][0].scalar;
        let (number, spare) = (number_of(scalar), 32u64.saturating_sub(8 * scalar.size()));
        if spare > 0 && name == "mul_hi" {
            let product = self.compute(Operation::Binary(Operator::Multiply), number, &operands);
            return self.with_constant(Operator::ShiftRight, number, product, 32 - spare);
        } else if spare > 0 {
            operands[0] = self.narrow(operands[0], scalar.unsigned());
        }
        let function = Operation::Function(name.trim_start_matches("native_").into());
        let mut value = self.compute_as(number_of(result), function, number, &operands);
        if spare > 0 && name == "clz" {
            value = self.with_constant(Operator::Subtract, number, value, spare);
        }
        self.narrow(value, result)
    }
}
