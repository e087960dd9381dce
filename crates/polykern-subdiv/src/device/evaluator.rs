use polykern::{Graph, Queue, Result};

use super::Field;

/// Data to refine: where its control points are, and where one level of it goes.
///
/// The two fields may share a buffer. If they share floats too, the result is unspecified.
#[derive(Clone, Debug)]
pub struct Channel {
    pub(super) control: Field,
    pub(super) refined: Field,
    pub(super) data: Data,
    pub(super) level: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Data {
    Edited,
    Unedited,
    Varying,
}

impl Channel {
    /// Data that follows the scheme's rules and the mesh's edits, as positions do.
    pub fn vertex(control: Field, refined: Field) -> Self {
        Self { control, refined, data: Data::Edited, level: None }
    }

    /// Data that follows the scheme's rules, and that edits of values leave alone.
    pub fn unedited(control: Field, refined: Field) -> Self {
        Self { data: Data::Unedited, ..Self::vertex(control, refined) }
    }

    /// Data that is interpolated linearly, whatever the scheme and the edits.
    pub fn varying(control: Field, refined: Field) -> Self {
        Self { data: Data::Varying, ..Self::vertex(control, refined) }
    }

    /// Asks for this level, where the default is the last.
    #[must_use]
    pub fn level(self, level: usize) -> Self {
        Self { level: Some(level), ..self }
    }
}

/// One frame's work, recorded as a graph. It keeps its buffers alive, and reads them at each run.
#[derive(Clone, Debug)]
pub struct Evaluator {
    pub(super) graph: Graph,
}

impl Evaluator {
    /// Starts refining, and leaves it running. Later work on the buffers, on any queue, follows it.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::replay`].
    pub fn start(&self, queue: &Queue) -> Result<()> {
        queue.replay(&self.graph)
    }

    /// Refines, and waits for that.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::replay`] and [`Queue::finish`].
    pub fn run(&self, queue: &Queue) -> Result<()> {
        self.start(queue)?;
        queue.finish()
    }
}
