//! A k-d tree of chain centres, searched under a filter so that chains can be taken as it goes.

use glam::DVec3;

/// Each slice has its median in the middle, split along its longest side.
pub(super) struct Tree(Vec<Node>);

#[derive(Clone, Copy)]
struct Node {
    centre: DVec3,
    index: usize,
    /// The corners of the box around its slice.
    corners: [DVec3; 2],
}

impl Tree {
    pub(super) fn new(points: &[DVec3]) -> Self {
        fn arrange(nodes: &mut [Node]) {
            if nodes.len() > 1 {
                let widen = |[low, high]: [DVec3; 2], node: &Node| {
                    [low.min(node.centre), high.max(node.centre)]
                };
                let corners = nodes.iter().fold([DVec3::INFINITY, DVec3::NEG_INFINITY], widen);
                let axis = (corners[1] - corners[0]).max_position();
                let order = |a: &Node, b: &Node| a.centre[axis].total_cmp(&b.centre[axis]);
                let (below, middle, above) = nodes.select_nth_unstable_by(nodes.len() / 2, order);
                middle.corners = corners;
                arrange(below);
                arrange(above);
            }
        }
        let node = |(index, &centre)| Node { centre, index, corners: [centre; 2] };
        let mut nodes: Vec<_> = points.iter().enumerate().map(node).collect();
        arrange(&mut nodes);
        Self(nodes)
    }

    /// The squared distances and indices of up to `count` admitted points, the nearest first.
    pub(super) fn nearest(
        &self,
        point: DVec3,
        count: usize,
        admit: impl Fn(usize) -> bool,
    ) -> Vec<(f64, usize)> {
        let mut found: Vec<(f64, usize)> = Vec::with_capacity(count + 1);
        // A slice, with the squared distance to its box.
        let placed = |nodes: &[Node]| match nodes.get(nodes.len() / 2) {
            Some(Node { corners: [low, high], .. }) => {
                point.max(*low).min(*high).distance_squared(point)
            }
            None => f64::INFINITY,
        };
        let mut waiting = Vec::with_capacity(32);
        waiting.push((self.0.as_slice(), placed(&self.0)));
        while let Some((nodes, outside)) = waiting.pop() {
            let worst = found.get(count - 1).map_or(f64::INFINITY, |last| last.0);
            if nodes.is_empty() || outside >= worst {
                continue;
            }
            let middle = nodes.len() / 2;
            let Node { centre, index, .. } = nodes[middle];
            let distance = centre.distance_squared(point);
            if distance < worst && admit(index) {
                found.insert(found.partition_point(|other| other.0 <= distance), (distance, index));
                found.truncate(count);
            }
            let [a, b] = [&nodes[..middle], &nodes[middle + 1..]].map(|half| (half, placed(half)));
            waiting.extend(if a.1 < b.1 { [b, a] } else { [a, b] });
        }
        found
    }
}
