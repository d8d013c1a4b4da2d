//! Collision checks at and between samples, by conservative advancement.
//!
//! Two shapes that are at least `d` apart, and close in at no more than `v`, are clear for a time
//! `d / v`. So each pair is measured again only once that time is up, and no contact is stepped over.

use std::collections::BTreeSet;

use fumehood_sdk::output;

use super::log::{Kind, Log};
use super::motion::Segment;
use super::pairs::{Pair, Pairs};
use crate::geometry::{Distance, distance};
use crate::scene::Task;
use crate::source::quoted;

/// Shapes that come within this many metres of the clearance touch.
const CONTACT: f64 = 1e-5;
/// Shapes never get nearer to the clearance than this unseen. It covers rounding.
const MARGIN: f64 = 1e-6;
/// Passing over this many links or pairs is one unit of work.
const VISITS_PER_UNIT: usize = 8;
/// The most steps, and the most pairs, that are listed.
const MAX_LISTED: usize = 1000;

/// What was seen at the samples.
#[output]
#[derive(Default)]
pub(super) struct Contacts {
    /// The samples at which something collides.
    colliding_steps: Vec<usize>,
    /// What collides at those samples.
    colliding_pairs: BTreeSet<[String; 2]>,
    closest: Closest,
    /// The work done, as `max_work` counts it.
    work: u64,
}

#[output]
#[derive(Default)]
struct Closest {
    arms: Option<Approach>,
    obstacles: Option<Approach>,
    body: Option<Approach>,
}

#[output]
struct Approach {
    distance: f64,
    between: [String; 2],
    step: usize,
}

impl Closest {
    fn of(&mut self, kind: Kind) -> &mut Option<Approach> {
        match kind {
            Kind::ArmCollision => &mut self.arms,
            Kind::ObstacleCollision => &mut self.obstacles,
            _ => &mut self.body,
        }
    }
}

/// Why a pair is not known to be clear.
enum Stop {
    /// It touches, after this share of the segment.
    Contact(f64),
    Unresolved,
    OutOfWork,
}

pub(super) struct Collisions<'a> {
    task: &'a Task,
    pairs: &'a Pairs<'a>,
    /// Each collider's reach from its link's origin.
    reaches: Vec<f64>,
    /// How many links each link's frame is computed from.
    depths: Vec<u64>,
    /// For each pair, a lower bound on its distance at the last sample.
    gaps: Vec<f64>,
    pub(super) contacts: Contacts,
}

impl<'a> Collisions<'a> {
    pub(super) fn new(task: &'a Task, pairs: &'a Pairs) -> Self {
        let mut depths = Vec::new();
        for link in &task.robot.links {
            depths.push(link.parent.map_or(1, |parent| depths[parent] + 1));
        }
        let reaches = pairs.colliders.iter().map(|collider| collider.solid.reach()).collect();
        let gaps = vec![0.0; pairs.pairs.len()];
        Self { task, pairs, reaches, depths, gaps, contacts: Contacts::default() }
    }

    /// Checks a sample and, if `sweep` is set, all of the way to it.
    pub(super) fn check(&mut self, segment: &Segment, sweep: bool, log: &mut Log) {
        let Pairs { colliders, pairs, .. } = self.pairs;
        if pairs.is_empty() {
            return;
        }
        let visits = pairs.len() + colliders.len() + self.depths.len();
        if let Err(stop) = self.spend(visits.div_ceil(VISITS_PER_UNIT) as u64) {
            return self.report(&pairs[0], stop, segment, log);
        }
        let links = segment.speeds(&self.task.robot);
        let speeds: Vec<f64> = (colliders.iter().zip(&self.reaches))
            .map(|(collider, &reach)| links[collider.link].within(reach))
            .collect();
        for (index, pair) in pairs.iter().enumerate() {
            let speed = speeds[pair.colliders[0]] + speeds[pair.colliders[1]];
            let (before, mut swept) = (self.gaps[index], Ok(()));
            self.gaps[index] -= speed;
            if sweep && speed > 0.0 {
                swept = self.sweep(pair, segment, before, speed).map(|gap| self.gaps[index] = gap);
            }
            let sampled = self.sample(index, segment);
            for stop in [swept, sampled].into_iter().filter_map(Result::err) {
                self.report(pair, stop, segment, log);
            }
        }
    }

    /// Advances along a segment from a known gap, and returns a lower bound on the gap at its end.
    fn sweep(
        &mut self,
        pair: &Pair,
        segment: &Segment,
        mut gap: f64,
        speed: f64,
    ) -> Result<f64, Stop> {
        let floor = self.task.clearance + MARGIN;
        let mut share = 0.0;
        loop {
            let at_end = gap - speed * (1.0 - share);
            if at_end >= floor {
                return Ok(at_end);
            }
            share = (share + (gap - floor).max(0.0) / speed).min(1.0);
            let found = self.measure(pair, segment, share, self.task.clearance + CONTACT)?;
            self.judge(found, share)?;
            gap = found.at_least;
        }
    }

    /// Measures a pair at a segment's end, unless it is too far apart to touch or to be the closest.
    fn sample(&mut self, index: usize, segment: &Segment) -> Result<(), Stop> {
        let (pair, step) = (&self.pairs.pairs[index], segment.to.step);
        let closest = self.contacts.closest.of(pair.kind).as_ref();
        let closest = closest.map_or(f64::INFINITY, |approach| approach.distance);
        let relevant = closest.max(self.task.clearance + CONTACT);
        if self.gaps[index] > relevant {
            return Ok(());
        }
        let found = self.measure(pair, segment, 1.0, relevant)?;
        self.gaps[index] = found.at_least;
        let names = self.names(pair);
        if found.at_most < closest {
            let approach =
                Approach { distance: found.at_most, between: names.map(String::from), step };
            *self.contacts.closest.of(pair.kind) = Some(approach);
        }
        self.judge(found, 1.0).inspect_err(|stop| {
            if matches!(stop, Stop::Contact(_)) {
                self.contacts.add(step, names);
            }
        })
    }

    fn measure(
        &mut self,
        pair: &Pair,
        segment: &Segment,
        share: f64,
        relevant: f64,
    ) -> Result<Distance, Stop> {
        let [a, b] = pair.colliders.map(|collider| &self.pairs.colliders[collider]);
        self.spend(self.depths[a.link] + self.depths[b.link])?;
        let frame = |link| self.task.robot.frame(link, |joint| segment.value(joint, share));
        let found =
            distance(&a.solid.placed(frame(a.link)), &b.solid.placed(frame(b.link)), relevant);
        self.contacts.work += u64::from(found.iterations);
        Ok(found)
    }

    /// Succeeds only if the shapes are far enough apart to advance.
    fn judge(&self, found: Distance, share: f64) -> Result<(), Stop> {
        if found.at_most <= self.task.clearance + CONTACT {
            Err(Stop::Contact(share))
        } else if found.at_least > self.task.clearance + 2.0 * MARGIN {
            Ok(())
        } else {
            Err(Stop::Unresolved)
        }
    }

    fn spend(&mut self, work: u64) -> Result<(), Stop> {
        if self.contacts.work >= self.task.max_work {
            return Err(Stop::OutOfWork);
        }
        self.contacts.work += work;
        Ok(())
    }

    fn names(&self, pair: &Pair) -> [&'a str; 2] {
        let mut names = pair.colliders.map(|collider| self.pairs.colliders[collider].owner);
        if pair.kind != Kind::ObstacleCollision {
            names.sort_unstable();
        }
        names
    }

    fn report(&self, pair: &Pair, stop: Stop, segment: &Segment, log: &mut Log) {
        let names = self.names(pair);
        let both = || format!("{} and {}", quoted(names[0]), quoted(names[1]));
        match stop {
            Stop::Contact(share) => log.violation(pair.kind, &names, segment, share, || {
                match self.task.clearance {
                    0.0 => format!("{} collide", both()),
                    clearance => format!("{} come within the clearance of {clearance} m", both()),
                }
            }),
            _ if log.lost => {}
            Stop::Unresolved => log.lose(segment, &format!("cannot tell whether {} touch", both())),
            Stop::OutOfWork => log.lose(
                segment,
                "the collision checks reached their limit of work; keep further from obstacles, use \
                 fewer samples, or raise the scene's `max_work` and the run's fuel",
            ),
        }
    }
}

impl Contacts {
    fn add(&mut self, step: usize, names: [&str; 2]) {
        if self.colliding_steps.len() < MAX_LISTED && self.colliding_steps.last() != Some(&step) {
            self.colliding_steps.push(step);
        }
        if self.colliding_pairs.len() < MAX_LISTED {
            self.colliding_pairs.insert(names.map(String::from));
        }
    }
}
