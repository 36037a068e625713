//! Logs and announces each problem once, however many frames it lasts.

use std::mem::{Discriminant, discriminant};

use bevy::{ecs::system::SystemParam, platform::collections::HashSet, prelude::*};

use crate::cloth::components::{Cloth, ClothError, ClothProblem};

/// A problem apart from its figures, so that dragging a slider through bad values is one problem.
type ProblemKey = (Option<Entity>, Discriminant<ClothProblem>, &'static str);

#[derive(Resource, Default)]
pub(crate) struct OngoingProblems {
    last_frame: HashSet<ProblemKey>,
    this_frame: HashSet<ProblemKey>,
}

#[derive(SystemParam)]
pub(crate) struct Reporter<'w, 's> {
    ongoing: ResMut<'w, OngoingProblems>,
    errors: MessageWriter<'w, ClothError>,
    names: Query<'w, 's, &'static Name>,
    sources: Query<'w, 's, (&'static Cloth, Option<&'static ChildOf>)>,
}

impl Reporter<'_, '_> {
    /// Call this in every frame that the problem holds.
    pub fn report(&mut self, entity: Option<Entity>, problem: &ClothProblem) {
        let field = match problem {
            ClothProblem::InvalidValue { field, .. } => field,
            _ => "",
        };
        let key = (entity, discriminant(problem), field);
        if self.ongoing.this_frame.insert(key) && !self.ongoing.last_frame.contains(&key) {
            self.report_once(entity, problem);
        }
    }

    /// `None` for a component that is missing or fails its `check`, which is reported.
    pub fn checked<T: Copy>(
        &mut self,
        entity: Entity,
        component: Option<&T>,
        check: impl FnOnce(&T) -> Result<(), ClothProblem>,
    ) -> Option<T> {
        component
            .filter(|it| {
                check(it).inspect_err(|problem| self.report(Some(entity), problem)).is_ok()
            })
            .copied()
    }

    /// Reports the failure of a single request.
    pub fn report_once(&mut self, entity: Option<Entity>, problem: &ClothProblem) {
        let subject = crate::util::naming::subject(entity, &self.names)
            + &self.source_of(entity).unwrap_or_default();
        match problem {
            ClothProblem::ContactsCut { .. }
            | ClothProblem::SingleSided
            | ClothProblem::TooFast
            | ClothProblem::Intersecting
            | ClothProblem::Overloaded
            | ClothProblem::HeldStill => warn!("{subject}{problem}"),
            _ => error!("{subject}{problem}"),
        }
        self.errors.write(ClothError { entity, problem: problem.clone() });
    }

    /// A cloth's file, and its parent: in a glTF scene, that is the node which the artist named.
    fn source_of(&self, entity: Option<Entity>) -> Option<String> {
        let (Cloth::Mesh(mesh), parent) = self.sources.get(entity?).ok()? else { return None };
        Some(match parent.and_then(|it| self.names.get(it.parent()).ok()) {
            Some(node) => format!("node \"{node}\" of {}: ", mesh.path()?),
            None => format!("{}: ", mesh.path()?),
        })
    }
}

pub(super) fn forget_ended_problems(mut ongoing: ResMut<OngoingProblems>) {
    let OngoingProblems { last_frame, this_frame } = &mut *ongoing;
    std::mem::swap(last_frame, this_frame);
    this_frame.clear();
}
