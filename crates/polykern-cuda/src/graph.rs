//! A CUDA graph whose nodes form one chain.

use std::ptr::{self, null_mut};
use std::sync::Arc;

use polykern_core::{Command, Graph, Launch, Result};

use crate::buffer::{CudaBuffer, fill_value};
use crate::context::{Context, Handle};
use crate::copy;
use crate::driver::{call, fetch};
use crate::kernel::with_node;
use crate::sys::{CUDA_MEMSET_NODE_PARAMS, CUgraph, CUgraphExec, CUgraphNode};

#[derive(Debug)]
pub(crate) struct CudaGraph {
    raw: Handle<CUgraph>,
    /// Null until it is instantiated.
    executable: Handle<CUgraphExec>,
    nodes: Vec<Handle<CUgraphNode>>,
    context: Arc<Context>,
}

impl CudaGraph {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: it only writes its result.
        let raw = Handle(context.enter(|| unsafe { fetch!(cuGraphCreate(0)) })?);
        Ok(Self {
            raw,
            executable: Handle(null_mut()),
            nodes: Vec::new(),
            context: context.clone(),
        })
    }

    #[inline]
    pub(crate) fn executable(&self) -> CUgraphExec {
        self.executable.0
    }
}

impl Graph for CudaGraph {
    unsafe fn push(&mut self, command: &Command<'_>) -> Result<()> {
        let (graph, context) = (self.raw.0, self.context.raw.0);
        let (after, count) =
            self.nodes.last().map_or((ptr::null(), 0), |last| (&raw const last.0, 1));
        // SAFETY: the graph and its last node are alive, and the caller vouches for the command.
        let node = self.context.enter(|| unsafe {
            match *command {
                Command::Launch(ref launch) => with_node(launch, |node| {
                    fetch!(cuGraphAddKernelNode(graph, after, count, node))
                }),
                Command::Fill { buffer, offset, size, pattern } => {
                    let fill = CUDA_MEMSET_NODE_PARAMS {
                        dst: CudaBuffer::address_in(buffer, offset)?,
                        pitch: 0,
                        value: fill_value(pattern),
                        elementSize: pattern.len() as u32,
                        width: size / pattern.len(),
                        height: 1,
                    };
                    fetch!(cuGraphAddMemsetNode(graph, after, count, &raw const fill, context))
                }
                _ => {
                    let copy = copy::describe(command)?;
                    fetch!(cuGraphAddMemcpyNode(graph, after, count, &raw const copy, context))
                }
            }
        })?;
        self.nodes.push(Handle(node));
        Ok(())
    }

    unsafe fn instantiate(&mut self) -> Result<()> {
        // SAFETY: the graph is alive.
        let made =
            self.context.enter(|| unsafe { fetch!(cuGraphInstantiateWithFlags(self.raw.0, 0)) });
        self.executable = Handle(made?);
        Ok(())
    }

    unsafe fn update(&mut self, index: usize, launch: &Launch<'_>) -> Result<()> {
        let (executable, node) = (self.executable.0, self.nodes[index].0);
        // SAFETY: the node is of this graph, and the caller vouches for the launch.
        self.context.enter(|| unsafe {
            with_node(launch, |launch| {
                call!(cuGraphExecKernelNodeSetParams(executable, node, launch))
            })
        })
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        if !self.executable.0.is_null() {
            // SAFETY: the driver keeps a graph until its replays have ended.
            self.context.clean_up(|| unsafe { call!(cuGraphExecDestroy(self.executable.0)) });
        }
        // SAFETY: nothing uses the graph or its nodes any more.
        self.context.clean_up(|| unsafe { call!(cuGraphDestroy(self.raw.0)) });
    }
}
