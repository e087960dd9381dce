use polykern::{Device, Graph, Queue, Recorder, Result};

use super::{Field, Quantity};

/// Data to refine: where its control points are, and where one level of it goes.
///
/// The two fields may share a buffer. If they share floats too, the result is unspecified.
#[derive(Clone, Debug)]
pub struct Channel {
    pub(super) control: Field,
    pub(super) refined: Field,
    pub(super) data: Data,
    pub(super) level: Option<usize>,
    pub(super) limit: Option<Vec<Quantity>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Data {
    Edited,
    Unedited,
    Varying,
    FaceVarying(usize),
}

impl Channel {
    /// Data that follows the scheme's rules and the mesh's edits, as positions do.
    pub fn vertex(control: Field, refined: Field) -> Self {
        Self { control, refined, data: Data::Edited, level: None, limit: None }
    }

    /// Data that follows the scheme's rules, and that edits of values leave alone.
    pub fn unedited(control: Field, refined: Field) -> Self {
        Self { data: Data::Unedited, ..Self::vertex(control, refined) }
    }

    /// Data that is interpolated linearly, whatever the scheme and the edits.
    pub fn varying(control: Field, refined: Field) -> Self {
        Self { data: Data::Varying, ..Self::vertex(control, refined) }
    }

    /// Values at the corners of faces. `index` is what
    /// [`Mesh::add_face_varying`](crate::Mesh::add_face_varying) gave for them.
    pub fn face_varying(index: usize, control: Field, refined: Field) -> Self {
        Self { data: Data::FaceVarying(index), ..Self::vertex(control, refined) }
    }

    /// Asks for the limit surface. Each point of the refined field then has these quantities, one
    /// after the other, and each as long as a control point.
    #[must_use]
    pub fn limit(self, quantities: &[Quantity]) -> Self {
        Self { limit: Some(quantities.to_vec()), ..self }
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
    graph: Graph,
}

impl Evaluator {
    /// Records the channels in their order.
    pub(super) fn new(
        device: &Device,
        channels: &[Channel],
        record: impl Fn(&mut Recorder, &Channel) -> Result<()>,
    ) -> Result<Self> {
        let mut recorder = device.recorder();
        for (index, channel) in channels.iter().enumerate() {
            for (name, field) in [("control", &channel.control), ("refined", &channel.refined)] {
                let owner = field.buffer.device();
                ensure!(
                    owner == device,
                    "channel {index}: the {name} field is on {owner}, not {device}"
                );
            }
            record(&mut recorder, channel)
                .map_err(|error| error.context(format!("channel {index}")))?;
        }
        Ok(Self { graph: recorder.finish()? })
    }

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
