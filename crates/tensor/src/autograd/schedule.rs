//! Which nodes a backward pass visits, and in which order.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::node::{Edge, Node};
use crate::prelude::*;

pub(super) struct Schedule {
    pub tasks: Vec<Task>,
    /// Indices of the tasks to do, first to last.
    pub order: Vec<usize>,
    /// The task at the end of each edge of each task, or `NOWHERE`.
    children: Vec<usize>,
    places: FxHashMap<usize, usize>,
}

const NOWHERE: usize = usize::MAX;

pub(super) struct Task {
    pub node: Node,
    /// The sums so far of the gradients of the node's outputs.
    pub grads: Grads,
    /// Some gradient that was asked for lies beyond this node.
    pub runs: bool,
    /// The gradient of one of this node's outputs was asked for.
    pub is_target: bool,
    children: Range<usize>,
    /// Higher goes first. An accumulator follows the last node that feeds it.
    priority: u64,
}

impl Schedule {
    /// Plans a pass from `roots` to `targets`, or to every leaf.
    pub fn new(roots: &[(Edge, Tensor)], targets: Option<&[Option<Edge>]>) -> Self {
        let mut this = Self {
            tasks: Vec::new(),
            order: Vec::new(),
            children: Vec::new(),
            places: FxHashMap::default(),
        };
        for (edge, _) in roots {
            this.visit(&edge.node);
        }
        // No node leads to a younger one, so what is older than every target can be left out.
        let sequences = targets.into_iter().flatten().flatten().map(|edge| edge.node.0.sequence);
        let oldest = sequences.min().unwrap_or(if targets.is_some() { u64::MAX } else { 0 });
        let mut next = 0;
        while let Some(task) = this.tasks.get(next) {
            let (node, start) = (task.node.clone(), this.children.len());
            for edge in &node.0.edges {
                let edge = edge.as_ref().filter(|edge| edge.node.0.sequence >= oldest);
                let child = edge.map_or(NOWHERE, |edge| this.visit(&edge.node));
                if let Some(child) = this.tasks.get_mut(child).filter(|task| task.node.is_leaf()) {
                    child.priority = child.priority.min(2 * node.0.sequence);
                }
                this.children.push(child);
            }
            this.tasks[next].children = start..this.children.len();
            next += 1;
        }
        this.order = (0..this.tasks.len()).collect();
        this.order.sort_by_key(|&task| Reverse(this.tasks[task].priority));
        match targets {
            Some(targets) => this.keep_paths_to(targets),
            None => this.tasks.iter_mut().for_each(|task| task.runs = true),
        }
        this
    }

    fn visit(&mut self, node: &Node) -> usize {
        *self.places.entry(node.id()).or_insert_with(|| {
            self.tasks.push(Task {
                node: node.clone(),
                grads: Grads::new(),
                runs: false,
                is_target: false,
                children: 0..0,
                priority: if node.is_leaf() { u64::MAX } else { 2 * node.0.sequence + 1 },
            });
            self.tasks.len() - 1
        })
    }

    fn keep_paths_to(&mut self, targets: &[Option<Edge>]) {
        for edge in targets.iter().flatten() {
            if let Some(task) = self.find(&edge.node) {
                self.tasks[task].is_target = true;
            }
        }
        let is_needed = |task: &Task| task.runs || task.is_target;
        for &task in self.order.iter().rev() {
            let mut runs = false;
            for child in &mut self.children[self.tasks[task].children.clone()] {
                if self.tasks.get(*child).is_some_and(is_needed) {
                    runs = true;
                } else {
                    *child = NOWHERE;
                }
            }
            self.tasks[task].runs = runs;
        }
        self.order.retain(|&task| is_needed(&self.tasks[task]));
    }

    pub fn find(&self, node: &Node) -> Option<usize> {
        self.places.get(&node.id()).copied()
    }

    /// The task that wants the gradient of one input of `task`.
    #[inline]
    pub fn child(&self, task: usize, input: usize) -> Option<usize> {
        Some(self.children[self.tasks[task].children.start + input]).filter(|&to| to != NOWHERE)
    }

    /// Adds to the gradient of the output of `task` that `edge` leads to.
    #[inline]
    pub fn deliver(&mut self, task: usize, edge: &Edge, grad: Tensor) -> Result<()> {
        let grads = &mut self.tasks[task].grads;
        while grads.len() < edge.node.0.outputs.len() {
            grads.push(None);
        }
        let total = &mut grads[edge.output];
        *total = Some(match total.take() {
            Some(earlier) => earlier.add(&grad)?,
            None => grad,
        });
        Ok(())
    }
}
