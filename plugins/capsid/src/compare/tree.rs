//! A k-d tree of chain centres, searched under a filter so that chains can be taken as it goes.

use glam::DVec3;

/// Each slice has its median in the middle, split along x, y and z in turn.
pub(super) struct Tree(Vec<(DVec3, usize)>);

impl Tree {
    pub(super) fn new(points: &[DVec3]) -> Self {
        fn arrange(nodes: &mut [(DVec3, usize)], axis: usize) {
            if nodes.len() > 1 {
                let order =
                    |a: &(DVec3, usize), b: &(DVec3, usize)| a.0[axis].total_cmp(&b.0[axis]);
                let (below, _, above) = nodes.select_nth_unstable_by(nodes.len() / 2, order);
                arrange(below, (axis + 1) % 3);
                arrange(above, (axis + 1) % 3);
            }
        }
        let mut nodes: Vec<_> = points.iter().copied().zip(0..).collect();
        arrange(&mut nodes, 0);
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
        // Each slice, its axis, and how far outside its box the point is along each axis.
        let mut waiting = vec![(self.0.as_slice(), 0, DVec3::ZERO)];
        while let Some((nodes, axis, outside)) = waiting.pop() {
            let worst = found.get(count - 1).map_or(f64::INFINITY, |last| last.0);
            if nodes.is_empty() || outside.length_squared() >= worst {
                continue;
            }
            let middle = nodes.len() / 2;
            let (centre, index) = nodes[middle];
            let distance = centre.distance_squared(point);
            if admit(index) && distance < worst {
                found.insert(found.partition_point(|other| other.0 <= distance), (distance, index));
                found.truncate(count);
            }
            let mut beyond = outside;
            beyond[axis] = point[axis] - centre[axis];
            let (below, above) = (&nodes[..middle], &nodes[middle + 1..]);
            let (near, far) = if beyond[axis] < 0.0 { (below, above) } else { (above, below) };
            waiting.extend([(far, (axis + 1) % 3, beyond), (near, (axis + 1) % 3, outside)]);
        }
        found
    }
}
