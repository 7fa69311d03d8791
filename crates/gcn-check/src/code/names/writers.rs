//! Who may have written one register last, at each of its reads.

pub(super) use super::accesses::Accessor;
use super::accesses::{Access, Action, NameId, Register};
use crate::setting::tables::Notes;
use gcn_flow::{Analysis, Body, EdgeKind, KernelBlock, NodeId, Placement, Places, SubroutineId, solve};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Writer {
    pub accessor: Accessor,
    /// `None` for the value at the entry.
    pub step: Option<usize>,
    /// It came before the register's present name started.
    pub is_earlier: bool,
    /// It replaced the value of a pinned name without having read it, so it is no result for that name.
    destroys: bool,
}

impl Writer {
    fn is_like(&self, other: &Writer) -> bool {
        let are_names = matches!((self.accessor, other.accessor), (Accessor::Name(_), Accessor::Name(_)));
        (are_names || self.accessor == other.accessor)
            && (self.is_earlier, self.destroys) == (other.is_earlier, other.destroys)
    }
}

/// A read that can get another's value.
#[derive(Clone, Copy)]
pub(super) struct Misread {
    pub step: usize,
    pub place: u16,
    /// `None` for a read by number.
    pub reader: Option<NameId>,
    pub writer: Writer,
    /// No path brings the reader a value of its own.
    pub is_sure: bool,
}

/// Of two different names, one is not the reader's, so no more than two of a kind are kept.
#[derive(Clone, Default)]
struct Writers(Vec<Writer>);

impl Writers {
    /// Says whether that changed them.
    fn add(&mut self, writer: Writer) -> bool {
        let mut alike = self.0.iter().filter(|known| known.is_like(&writer));
        let is_new = alike.clone().count() < 2 && alike.all(|known| known.accessor != writer.accessor);
        if is_new {
            self.0.push(writer);
        }
        is_new
    }

    fn unite(&mut self, other: &Writers) -> bool {
        other.0.iter().fold(false, |changed, &writer| self.add(writer) | changed)
    }

    fn change(&mut self, change: impl Fn(Writer) -> Option<Writer>) {
        for writer in std::mem::take(&mut self.0).into_iter().filter_map(change) {
            self.add(writer);
        }
    }
}

#[derive(Clone, Default)]
struct State {
    own: Writers,
    /// In a subroutine that its calls share: what they brought, if some path has left it in the register.
    brought: Option<Writers>,
}

impl State {
    fn writers(&self) -> impl Iterator<Item = Writer> + Clone {
        self.own.0.iter().chain(self.brought.iter().flat_map(|it| &it.0)).copied()
    }

    fn change(&mut self, change: impl Fn(Writer) -> Option<Writer>) {
        self.own.change(&change);
        if let Some(brought) = &mut self.brought {
            brought.change(&change);
        }
    }

    fn forget_earlier(&mut self) {
        self.change(|writer| Some(writer).filter(|it| !it.is_earlier));
    }
}

struct LastWriters<'w> {
    body: &'w Body<'w>,
    block: &'w KernelBlock,
    register: &'w Register,
    misreads: Notes<Misread>,
}

pub(super) fn misreads(body: &Body, block: &KernelBlock, register: &Register) -> Vec<Misread> {
    let mut start = State::default();
    if let Some(accessor) = register.at_entry {
        start.own.add(Writer { accessor, step: None, is_earlier: false, destroys: false });
    }
    let paths = &body.paths;
    let mut analysis = LastWriters { body, block, register, misreads: Notes::new(paths) };
    solve(paths, &mut analysis, paths.entries.iter().map(|&root| (root, start.clone())));
    analysis.misreads.finish()
}

impl LastWriters<'_> {
    fn is_placed(&self, accessor: Accessor, placement: Placement) -> bool {
        matches!(accessor, Accessor::Name(id) if self.block.names[id.index()].placement == placement)
    }

    /// Whether `reader` can mean the value of `writer`.
    fn may_read(&self, reader: Accessor, writer: Writer) -> bool {
        match (reader, writer.accessor) {
            (Accessor::Name(_), Accessor::Name(_)) => reader == writer.accessor,
            // A pinned name is the way to take a value that comes in a register with a number.
            (Accessor::Name(_), _) => self.is_placed(reader, Placement::Pinned) && !writer.destroys,
            _ => !self.is_placed(writer.accessor, Placement::Allocated),
        }
    }

    fn read(&mut self, state: &State, access: Access) {
        // The name's own write from the round before is no value for the first round, but `no-value` sees to that.
        let wrong = state.writers().filter(|&writer| !self.may_read(access.accessor, writer));
        let Some(writer) = wrong.min_by_key(|writer| writer.is_earlier) else { return };
        let reader = if let Accessor::Name(id) = access.accessor { Some(id) } else { None };
        let is_sure = !state.writers().any(|writer| self.may_read(access.accessor, writer));
        self.misreads.push(Misread { step: access.step, place: self.register.place, reader, writer, is_sure });
    }

    /// A callee that reads a pinned name takes it as an argument, and may leave its result there.
    fn hand_over(&self, state: &mut State) {
        state.change(|writer| match self.is_placed(writer.accessor, Placement::Pinned) && !writer.is_earlier {
            true => Some(Writer { accessor: Accessor::Callee, ..writer }),
            false => Some(writer),
        });
    }

    fn write(&self, state: &mut State, access: Access) {
        let is_wanted = |writer: Writer| self.is_placed(writer.accessor, Placement::Pinned) && !writer.is_earlier;
        let is_named = matches!(access.accessor, Accessor::Name(_));
        let destroys = !is_named && state.writers().any(|writer| writer.destroys || is_wanted(writer));
        if access.action == Action::WritePart {
            // A part is enough to give a name a value, but it does not mend one that another has overwritten.
            if is_named {
                state.forget_earlier();
            }
        } else {
            state.own.0.clear();
            state.brought = None;
        }
        state.own.add(Writer { accessor: access.accessor, step: Some(access.step), is_earlier: false, destroys });
    }
}

impl Analysis for LastWriters<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        self.misreads.start_pass(id);
        for &access in self.register.within(self.body.paths.node(id).steps.clone()) {
            match access.action {
                Action::Declare => state.change(|writer| Some(Writer { is_earlier: true, destroys: false, ..writer })),
                Action::Read | Action::CalleeRead if access.accessor == Accessor::Callee => self.hand_over(state),
                Action::Read | Action::CalleeRead => self.read(state, access),
                Action::WritePart | Action::Write | Action::CalleeWrite => self.write(state, access),
            }
        }
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        let mut changed = known.own.unite(&arriving.own);
        if let Some(brought) = &arriving.brought {
            changed |= known.brought.is_none();
            changed |= known.brought.get_or_insert_default().unite(brought);
        }
        changed
    }

    /// Code that is skipped because no lane runs it would have given no lane a value.
    fn narrow(&self, state: &State, node: NodeId, edge: EdgeKind) -> Option<State> {
        let is_vector = self.register.place >= Places::VGPR.start;
        if !is_vector || !crate::code::unset::skips_all_lanes(self.body, node, edge) {
            return None;
        }
        let mut skipped = state.clone();
        skipped.forget_earlier();
        Some(skipped)
    }

    fn enter(&self, state: &mut State) {
        let own = std::mem::take(&mut state.own);
        state.brought.get_or_insert_default().unite(&own);
    }

    fn resume(&self, _callee: SubroutineId, outside: &State, inside: &State) -> State {
        let mut after = if inside.brought.is_some() { outside.clone() } else { State::default() };
        after.own.unite(&inside.own);
        after
    }
}
