//! What an image's addresses mean in the source: lines, functions and variables.
//!
//! Addresses are the image's own virtual addresses. The search asks while it runs, so nothing is
//! read before it is needed, and each answer is kept. A stripped or damaged image gives empty
//! answers.

mod blocks;
mod lines;
mod locals;
mod parts;
mod statics;
mod types;

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{DebugInfoOffset, LittleEndian, UnitOffset};
use object::{Object, ObjectSection, SymbolKind};
use rustc_hash::FxHashMap;

pub(crate) use blocks::SECTION as BLOCKS_SECTION;
use statics::Statics;

type Reader = gimli::EndianArcSlice<LittleEndian>;
type Context = addr2line::Context<Reader>;
type Unit<'a> = gimli::UnitRef<'a, Reader>;
type Entry<'a> = gimli::DebuggingInformationEntry<'a, 'a, Reader>;
type Elf<'a> = object::read::elf::ElfFile64<'a, object::LittleEndian>;
/// A function, as its unit and its entry there.
type Function = (Option<DebugInfoOffset>, UnitOffset);

/// A place in the source, and the function that holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The function's name, demangled.
    pub function: Option<String>,
    /// The file as the user named it, if that resolves from the current folder; else absolute.
    pub path: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if it is not known.
    pub column: u32,
    /// Whether the file is a header of the compiler or the system.
    pub is_system: bool,
}

/// A variable with static or thread storage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name in the source.
    pub name: Arc<str>,
    /// Its bytes: addresses, or offsets in the thread-local block.
    pub addresses: Range<u64>,
}

/// What a local variable's offset is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The canonical frame address: the caller's stack pointer before the call.
    Cfa,
    /// The function's frame pointer.
    FramePointer,
    /// The function's stack pointer, after its prologue.
    StackPointer,
}

/// A variable or parameter in a function's frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    /// Its name in the source.
    pub name: Arc<str>,
    /// What `offset` is counted from.
    pub base: Base,
    /// Where it starts.
    pub offset: i64,
    /// Its size in bytes.
    pub len: u64,
    /// The code of its block, or `None` if it lives as long as the call.
    pub scope: Option<Scope>,
    /// Whether the caller gives it its value.
    pub is_parameter: bool,
    /// Where its type is described.
    pub declaration: Declaration,
}

/// How to find the description of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Declaration {
    /// By the offset of its entry.
    Entry(usize),
    /// By its address.
    Global(u64),
}

/// The code of a block.
pub type Scope = Vec<Range<u64>>;

/// The arrays of variable length that one line may make.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arrays {
    /// The line.
    pub line: u32,
    /// Their names, in order. A declaration may go on over later lines.
    pub names: Vec<Arc<str>>,
}

/// The debugging information of one image.
pub struct Symbols {
    image: Arc<[u8]>,
    context: OnceCell<Option<Context>>,
    globals: OnceCell<Statics>,
    thread_locals: OnceCell<Statics>,
    frames: RefCell<FxHashMap<u64, Vec<Frame>>>,
    locals_at: RefCell<FxHashMap<u64, Rc<[Local]>>>,
    locals_of: RefCell<FxHashMap<Function, Rc<[Local]>>>,
    arrays: RefCell<FxHashMap<u64, Rc<Arrays>>>,
    unnamed: RefCell<FxHashMap<(u64, i64), Option<Scope>>>,
    paths: RefCell<FxHashMap<(Declaration, u64), Option<String>>>,
}

impl Symbols {
    /// Reads nothing yet.
    pub fn new(image: Arc<[u8]>) -> Self {
        Self {
            image,
            context: OnceCell::new(),
            globals: OnceCell::new(),
            thread_locals: OnceCell::new(),
            frames: RefCell::default(),
            locals_at: RefCell::default(),
            locals_of: RefCell::default(),
            arrays: RefCell::default(),
            unnamed: RefCell::default(),
            paths: RefCell::default(),
        }
    }

    /// The place of the instruction that holds `pc`, then each call that it was inlined into.
    /// Empty if it has no line. For a return address, ask about the byte before it.
    pub fn frames(&self, pc: u64) -> Vec<Frame> {
        let find = || lines::frames(self.context()?, pc);
        let mut known = self.frames.borrow_mut();
        known.entry(pc).or_insert_with(|| find().unwrap_or_default()).clone()
    }

    /// The global or function static that holds `address`.
    pub fn global(&self, address: u64) -> Option<Variable> {
        let read = || Statics::read(&self.image, SymbolKind::Data);
        self.globals.get_or_init(read).at(address)
    }

    /// The variable at `offset` in the image's thread-local block.
    pub fn thread_local(&self, offset: u64) -> Option<Variable> {
        let read = || Statics::read(&self.image, SymbolKind::Tls);
        self.thread_locals.get_or_init(read).at(offset)
    }

    /// Every variable and parameter of fixed size in the frame of the function that holds `pc`.
    pub fn locals(&self, pc: u64) -> Rc<[Local]> {
        let find = || {
            let (unit, function) = locals::function_at(self.context()?, pc)?;
            let key = (unit.header.offset().as_debug_info_offset(), function);
            let read = || locals::read(unit, function).unwrap_or_default().fixed.into();
            Some(self.locals_of.borrow_mut().entry(key).or_insert_with(read).clone())
        };
        let mut known = self.locals_at.borrow_mut();
        known.entry(pc).or_insert_with(|| find().unwrap_or_default()).clone()
    }

    /// The arrays of variable length that the line of `pc` may make.
    pub fn arrays(&self, pc: u64) -> Rc<Arrays> {
        let find = || {
            let line = self.frames(pc).first()?.line;
            let (unit, function) = locals::function_at(self.context()?, pc)?;
            let mut arrays = locals::read(unit, function).ok()?.varying;
            arrays.retain(|array| array.line >= line.into() && array.is_in_scope(pc));
            arrays.first().filter(|first| first.line == u64::from(line))?;
            Some(Arrays { line, names: arrays.into_iter().map(|array| array.name).collect() })
        };
        let mut known = self.arrays.borrow_mut();
        known.entry(pc).or_insert_with(|| find().unwrap_or_default().into()).clone()
    }

    /// Where an object with no name may be alive, unless that is the whole function that holds
    /// `pc`. It starts at `offset` from the frame pointer.
    pub fn scope_of_unnamed(&self, pc: u64, offset: i64) -> Option<Scope> {
        let mut known = self.unnamed.borrow_mut();
        known.entry((pc, offset)).or_insert_with(|| blocks::scope(&self.image, pc, offset)).clone()
    }

    /// The members and indices, such as `.rows[2].win`, that lead to `offset` in a variable.
    pub fn path(&self, variable: Declaration, offset: u64) -> Option<String> {
        let find = || parts::path(&open(&self.image)?, variable, offset);
        self.paths.borrow_mut().entry((variable, offset)).or_insert_with(find).clone()
    }

    fn context(&self) -> Option<&Context> {
        self.context.get_or_init(|| Context::from_dwarf(open(&self.image)?).ok()).as_ref()
    }
}

fn open(image: &Arc<[u8]>) -> Option<gimli::Dwarf<Reader>> {
    let elf = Elf::parse(&image[..]).ok()?;
    let whole = Reader::new(image.clone(), LittleEndian);
    let bytes_of = |name| {
        let range = elf.section_by_name(name)?.compressed_file_range().ok()?;
        let start = usize::try_from(range.offset).ok()?;
        let end = start.checked_add(usize::try_from(range.compressed_size).ok()?)?;
        let is_plain = range.format == object::CompressionFormat::None;
        (is_plain && end <= image.len()).then_some(start..end)
    };
    let dwarf = gimli::Dwarf::load(|section| {
        Ok::<_, gimli::Error>(whole.range(bytes_of(section.name()).unwrap_or(0..0)))
    });
    dwarf.ok()
}
