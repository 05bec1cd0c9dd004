//! The order among groups. Two may merge only if no third must run between them.

use super::dependencies::Flow;

/// A search that visits more groups than this gives up, and the merge is refused.
const SEARCH_BUDGET: usize = 1024;

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

/// A graph without cycles, kept in topological order as vertices merge (after Pearce and Kelly).
/// A group is named by one of its nodes, and edges by any node of the group they lead to.
pub(super) struct Topology {
    pub group_of: Vec<usize>,
    /// By group; every edge leads to a higher rank.
    pub rank: Vec<usize>,
    /// Successors, then predecessors, by group.
    edges: [Vec<Vec<usize>>; 2],
    /// The last search that visited each group.
    seen: Vec<usize>,
    searches: usize,
}

/// The groups ranked between two that are about to merge, and tied to either.
pub(super) struct Between {
    before: Vec<usize>,
    after: Vec<usize>,
}

impl Topology {
    pub fn new(flow: &Flow) -> Self {
        let count = flow.0.len();
        let mut successors = vec![Vec::new(); count];
        for (node, links) in flow.0.iter().enumerate() {
            links.after.iter().for_each(|&earlier| successors[earlier].push(node));
        }
        let predecessors = flow.0.iter().map(|links| links.after.to_vec()).collect();
        let (group_of, rank) = ((0..count).collect(), (0..count).collect());
        Self {
            group_of,
            rank,
            edges: [successors, predecessors],
            seen: vec![0; count],
            searches: 0,
        }
    }

    pub fn successors(&self, group: usize) -> impl Iterator<Item = usize> {
        self.edges[Direction::Forward as usize][group].iter().map(|&node| self.group_of[node])
    }

    /// What must move for the two to become neighbours; `None` if a longer path joins them.
    pub fn between(&mut self, a: usize, b: usize) -> Option<Between> {
        let (early, late) = if self.rank[a] < self.rank[b] { (a, b) } else { (b, a) };
        let after = self.search(early, late, Direction::Forward)?;
        let before = match after.is_empty() {
            true => Vec::new(),
            false => self.search(late, early, Direction::Backward)?,
        };
        Some(Between { before, after })
    }

    /// The groups that `from` reaches before the rank of `to`, in rank order.
    fn search(&mut self, from: usize, to: usize, direction: Direction) -> Option<Vec<usize>> {
        self.searches += 1;
        let ranks = self.rank[from].min(self.rank[to])..self.rank[from].max(self.rank[to]);
        let (mut found, mut stack) = (Vec::new(), Vec::new());
        let mut group = from;
        loop {
            for &node in &self.edges[direction as usize][group] {
                let next = self.group_of[node];
                if next == to && group != from {
                    return None;
                }
                let is_between = next != to && next != from && ranks.contains(&self.rank[next]);
                if is_between
                    && std::mem::replace(&mut self.seen[next], self.searches) != self.searches
                {
                    found.push(next);
                    stack.push(next);
                }
            }
            match stack.pop() {
                Some(_) if found.len() > SEARCH_BUDGET => return None,
                Some(next) => group = next,
                None => break,
            }
        }
        found.sort_unstable_by_key(|&group| self.rank[group]);
        Some(found)
    }

    /// Makes group `gone`, with its `nodes`, part of group `kept`.
    pub fn merge(&mut self, kept: usize, gone: usize, nodes: &[usize], between: Between) {
        let Between { before, after } = between;
        let moved = before.iter().chain(&after).chain([&kept, &gone]);
        let mut ranks: Vec<usize> = moved.map(|&group| self.rank[group]).collect();
        ranks.sort_unstable();
        let order = before.iter().chain([&gone, &kept]).chain(&after);
        order.zip(ranks).for_each(|(&group, rank)| self.rank[group] = rank);

        nodes.iter().for_each(|&node| self.group_of[node] = kept);
        for edges in &mut self.edges {
            let more = std::mem::take(&mut edges[gone]);
            edges[kept].extend(more);
            self.searches += 1;
            self.seen[kept] = self.searches;
            edges[kept].retain(|&node| {
                std::mem::replace(&mut self.seen[self.group_of[node]], self.searches)
                    != self.searches
            });
        }
    }
}
