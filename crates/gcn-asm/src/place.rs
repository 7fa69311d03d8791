//! Where a statement came from, in a form that outlasts the statement.

use std::ops::Range;

/// Bytes of a line.
pub(crate) type Span = Range<usize>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FileId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub file: FileId,
    pub offset: u32,
}

/// One macro call, repeat or include on the way to a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StepId(pub u32);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub position: Position,
    /// `None` for the whole statement.
    pub span: Option<(u32, u32)>,
    pub trail: Option<StepId>,
}

impl Place {
    /// Offsets in a line with arguments put in say nothing about the file, so such a place stays whole.
    pub fn narrowed(self, span: Span) -> Place {
        Place { span: self.span.and(Some((span.start as u32, span.end as u32))), ..self }
    }
}

impl From<Position> for Place {
    fn from(position: Position) -> Place {
        Place { position, span: None, trail: None }
    }
}
