//! Instructions to machine code, through Cranelift.
#![allow(unsafe_code)]

use std::collections::{HashMap, HashSet};
use std::ffi::CString;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, InstBuilder, MemFlagsData, Signature, StackSlot, StackSlotData, StackSlotKind, Type, Value,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::twister::Twister;
use super::{Heap, Item, Operation, operation};
use crate::base::{Error, Result};
use crate::sim::Stream;

pub struct Instruction {
    pub name: String,
    pub operands: Vec<i64>,
}

type Entry = extern "C" fn(&mut Heap, *const i64, *mut i64) -> i64;

pub struct Program {
    module: Option<JITModule>,
    entry: Entry,
    /// How many words of arguments it reads, and of results it writes.
    words: [usize; 2],
}

impl Program {
    pub fn compile(code: &[Instruction], floats: HashSet<i64>) -> Result<Program> {
        let words = |name: &str| {
            code.iter().filter(|step| step.name == name).map(|step| step.operands[1] as usize + 1).max().unwrap_or(0)
        };
        let flags = [("opt_level", "speed"), ("enable_verifier", "false")];
        let mut module =
            JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).map_err(Error::internal)?);
        let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
        context.func.signature.params = vec![AbiParam::new(I64); 3];
        context.func.signature.returns = vec![AbiParam::new(I64)];
        let mut translator = Translator::new(FunctionBuilder::new(&mut context.func, &mut scratch), code, floats);
        code.iter().try_for_each(|step| translator.translate(&step.name, &step.operands))?;
        translator.finish()?.finalize(module.target_config());
        let function = module.declare_anonymous_function(&context.func.signature).map_err(Error::internal)?;
        module.define_function(function, &mut context).map_err(Error::internal)?;
        module.finalize_definitions().map_err(Error::internal)?;
        // SAFETY: the function was declared with this signature, in the platform's convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(function)) };
        Ok(Program { module: Some(module), entry, words: [words("argument"), words("result")] })
    }

    pub fn run(&self, heap: &mut Heap, mut arguments: Vec<i64>, wanted: usize) -> (i64, Vec<i64>) {
        arguments.resize(self.words[0], 0);
        let mut results = vec![0; wanted.max(self.words[1])];
        let status = (self.entry)(heap, arguments.as_ptr(), results.as_mut_ptr());
        results.truncate(wanted);
        (status, results)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: `entry` is the only way into the code, and it goes with the program.
            unsafe { module.free_memory() };
        }
    }
}

/// Runs an operation on the items at `items`, and leaves its result in the first of them.
#[allow(improper_ctypes_definitions, reason = "compiled code only passes `operation` on")]
extern "C" fn apply(heap: &mut Heap, operation: Operation, items: *mut Item, count: usize) -> i64 {
    // SAFETY: the caller stored `count` items in a stack slot that holds at least one.
    let arguments = unsafe { std::slice::from_raw_parts(items, count) };
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| operation(heap, arguments)));
    // SAFETY: as above.
    result.ok().flatten().map_or(0, |result| unsafe {
        items.write(result);
        1
    })
}

struct Translator<'a> {
    builder: FunctionBuilder<'a>,
    floats: HashSet<i64>,
    variables: HashMap<i64, Variable>,
    labels: HashMap<i64, Block>,
    placed: HashSet<i64>,
    /// The heap, the arguments and the results.
    parameters: Vec<Value>,
    items: StackSlot,
    /// Whether the current block has its jump or return.
    closed: bool,
}

impl<'a> Translator<'a> {
    fn new(mut builder: FunctionBuilder<'a>, code: &[Instruction], floats: HashSet<i64>) -> Self {
        let start = builder.create_block();
        builder.append_block_params_for_function_params(start);
        builder.switch_to_block(start);
        let widest = code.iter().map(|step| step.operands.len()).max().unwrap_or(0);
        let items = builder.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            8 * (widest as u32 + 2),
            3,
        ));
        let parameters = builder.block_params(start).to_vec();
        Translator {
            builder,
            floats,
            variables: HashMap::new(),
            labels: HashMap::new(),
            placed: HashSet::new(),
            parameters,
            items,
            closed: false,
        }
    }

    fn finish(mut self) -> Result<FunctionBuilder<'a>> {
        if !self.closed || self.placed.len() != self.labels.len() {
            return Err(Error::internal("compiled code runs off its end, or jumps to a label that it lacks"));
        }
        self.builder.seal_all_blocks();
        Ok(self.builder)
    }

    fn kind(&self, number: i64) -> Type {
        if self.floats.contains(&number) { F64 } else { I64 }
    }

    fn variable(&mut self, number: i64) -> Variable {
        let kind = self.kind(number);
        *self.variables.entry(number).or_insert_with(|| self.builder.declare_var(kind))
    }

    fn get(&mut self, number: i64) -> Value {
        let variable = self.variable(number);
        self.builder.use_var(variable)
    }

    fn set(&mut self, number: i64, value: Value) {
        let variable = self.variable(number);
        self.builder.def_var(variable, value);
    }

    fn label(&mut self, number: i64) -> Block {
        *self.labels.entry(number).or_insert_with(|| self.builder.create_block())
    }

    /// Jumps to `label` if `condition` is `when`, and else goes on.
    fn leave(&mut self, condition: Value, when: bool, label: i64) {
        let (target, next) = (self.label(label), self.builder.create_block());
        let (yes, no) = if when { (target, next) } else { (next, target) };
        self.builder.ins().brif(condition, yes, &[], no, &[]);
        self.builder.seal_block(next);
        self.builder.switch_to_block(next);
    }

    fn call(&mut self, address: usize, arguments: &[Value], result: Option<Type>) -> Option<Value> {
        let mut signature = Signature::new(self.builder.func.signature.call_conv);
        signature
            .params
            .extend(arguments.iter().map(|argument| AbiParam::new(self.builder.func.dfg.value_type(*argument))));
        signature.returns.extend(result.map(AbiParam::new));
        let (signature, address) =
            (self.builder.import_signature(signature), self.builder.ins().iconst(I64, address as i64));
        let call = self.builder.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call).first().copied()
    }

    fn translate(&mut self, name: &str, operands: &[i64]) -> Result<()> {
        let memory = MemFlagsData::trusted();
        if let ("label" | "cold", &[number]) = (name, operands) {
            let block = self.label(number);
            if !std::mem::take(&mut self.closed) {
                self.builder.ins().jump(block, &[]);
            }
            if name == "cold" {
                self.builder.set_cold_block(block);
            }
            self.placed.insert(number);
            self.builder.switch_to_block(block);
            return Ok(());
        }
        if self.closed {
            return Ok(());
        }
        self.closed = matches!(name, "jump" | "branch" | "return");
        match (name, operands) {
            ("jump", &[label]) => {
                let block = self.label(label);
                self.builder.ins().jump(block, &[]);
            }
            ("branch", &[condition, yes, no]) => {
                let (condition, yes, no) = (self.get(condition), self.label(yes), self.label(no));
                self.builder.ins().brif(condition, yes, &[], no, &[]);
            }
            ("return", &[status]) => {
                let status = self.get(status);
                self.builder.ins().return_(&[status]);
            }
            ("store", &[value, address, offset]) => {
                let (value, address) = (self.get(value), self.get(address));
                self.builder.ins().store(memory, value, address, offset as i32);
            }
            ("result", &[value, word]) => {
                let value = self.get(value);
                self.builder.ins().store(memory, value, self.parameters[2], 8 * word as i32);
            }
            ("refill", &[generator]) => {
                let generator = self.get(generator);
                self.call(Twister::refill as *const () as usize, &[generator], None);
            }
            ("iadd_checked" | "isub_checked" | "imul_checked", &[target, left, right, label]) => {
                let (left, right) = (self.get(left), self.get(right));
                let (value, overflow) = match name {
                    "iadd_checked" => self.builder.ins().sadd_overflow(left, right),
                    "isub_checked" => self.builder.ins().ssub_overflow(left, right),
                    _ => self.builder.ins().smul_overflow(left, right),
                };
                self.leave(overflow, true, label);
                self.set(target, value);
            }
            (_, &[tag, payload, label, ref words @ ..])
                if let Some(operation) = name.strip_prefix("op:").and_then(operation) =>
            {
                self.operate(operation, [tag, payload], label, words);
            }
            _ => {
                let value = operands
                    .split_first()
                    .and_then(|(target, sources)| self.compute(name, self.kind(*target), sources));
                self.set(
                    operands[0],
                    value.ok_or_else(|| Error::internal(format!("no instruction {name} {operands:?}")))?,
                );
            }
        }
        Ok(())
    }

    fn operate(&mut self, operation: Operation, targets: [i64; 2], label: i64, words: &[i64]) {
        let (memory, items) = (MemFlagsData::trusted(), self.builder.ins().stack_addr(I64, self.items, 0));
        for (at, word) in words.iter().enumerate() {
            let value = self.get(*word);
            self.builder.ins().store(memory, value, items, 8 * at as i32);
        }
        let [operation, count] =
            [operation as usize, words.len() / 2].map(|number| self.builder.ins().iconst(I64, number as i64));
        if let Some(succeeded) =
            self.call(apply as *const () as usize, &[self.parameters[0], operation, items, count], Some(I64))
        {
            self.leave(succeeded, false, label);
        }
        for (at, target) in targets.into_iter().enumerate() {
            let kind = self.kind(target);
            let value = self.builder.ins().load(kind, memory, items, 8 * at as i32);
            self.set(target, value);
        }
    }

    /// The value, of the type `kind`, of an instruction that only sets a variable.
    fn compute(&mut self, name: &str, kind: Type, sources: &[i64]) -> Option<Value> {
        let memory = MemFlagsData::trusted();
        match (name, sources) {
            ("const", &[bits]) if kind == F64 => return Some(self.builder.ins().f64const(f64::from_bits(bits as u64))),
            ("const", &[number]) => return Some(self.builder.ins().iconst(I64, number)),
            ("argument", &[word]) => {
                return Some(self.builder.ins().load(kind, memory, self.parameters[1], 8 * word as i32));
            }
            ("load" | "load32" | "load8", &[address, offset]) => {
                let (address, offset) = (self.get(address), offset as i32);
                return Some(match name {
                    "load" => self.builder.ins().load(kind, memory, address, offset),
                    "load32" => self.builder.ins().uload32(memory, address, offset),
                    _ => self.builder.ins().uload8(I64, memory, address, offset),
                });
            }
            _ => {}
        }
        let values: Vec<Value> = sources.iter().map(|source| self.get(*source)).collect();
        if let Some(function) = name.strip_prefix("libm:") {
            return self.call(library_function(function)?, &values, Some(F64));
        }
        if let Some(method) = name.strip_prefix("stream:") {
            return self.call(stream_method(method)?, &values, Some(kind));
        }
        let same_kind = sources.first().is_some_and(|source| self.kind(*source) == kind);
        let ins = self.builder.ins();
        macro_rules! plain {
            ($($unary:ident)*; $($binary:ident)*) => {
                match (name, &values[..]) {
                    ("move" | "bitcast", &[value]) if same_kind => value,
                    ("bitcast", &[value]) => ins.bitcast(kind, MemFlagsData::new(), value),
                    ("to_float", &[value]) => ins.fcvt_from_sint(F64, value),
                    ("to_int", &[value]) => ins.fcvt_to_sint_sat(I64, value),
                    ("select", &[condition, yes, no]) => ins.select(condition, yes, no),
                    $((stringify!($unary), &[value]) => ins.$unary(value),)*
                    $((stringify!($binary), &[left, right]) => ins.$binary(left, right),)*
                    (_, &[left, right]) => return self.compare(name, left, right),
                    _ => return None,
                }
            };
        }
        Some(plain!(
            ineg bnot clz popcnt fneg fabs sqrt floor ceil trunc nearest;
            iadd isub imul sdiv srem udiv urem smulhi band bor bxor ishl sshr ushr smin smax fadd fsub fmul fdiv fcopysign
        ))
    }

    fn compare(&mut self, name: &str, left: Value, right: Value) -> Option<Value> {
        let flag = match name.split_at_checked(1)? {
            ("f", test) => self.builder.ins().fcmp(test.parse::<FloatCC>().ok()?, left, right),
            ("i", test @ ("eq" | "ne")) => self.builder.ins().icmp(test.parse::<IntCC>().ok()?, left, right),
            (sign @ ("i" | "u"), test) => {
                let test = format!("{}{test}", if sign == "i" { "s" } else { sign });
                self.builder.ins().icmp(test.parse::<IntCC>().ok()?, left, right)
            }
            _ => return None,
        };
        Some(self.builder.ins().uextend(I64, flag))
    }
}

/// The function of the C library that CPython itself calls, so that both give the same bits.
fn library_function(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    Some(crate::base::system::c_function(&name)).filter(|address| *address != 0)
}

fn stream_method(name: &str) -> Option<usize> {
    macro_rules! among {
        ($($method:ident)*) => {
            match name {
                $(stringify!($method) => Some(Stream::$method as *const () as usize),)*
                _ => None,
            }
        };
    }
    among!(start uniform normal exponential bits gamma poisson binomial)
}
