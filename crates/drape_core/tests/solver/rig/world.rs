//! Bakes and packs cloths, and fills the frame that steps them.

use std::sync::Arc;

use bevy_math::{DAffine3, prelude::*};
use bytemuck::Zeroable;
use drape_core::{
    abi::{
        ClothParams, ClothStep, Guide, LIVE, NONE, Pose, SHELL, SOLID, StepInputs, SweptCollider,
    },
    bake::{ClothGeometry, bake},
    cpu::{CpuCloth, CpuSolver},
    frame::{BvhPart, FrameCloth, PackedCloth, Placement, SolverFrame, StageTimes, Start},
    geometry::ColliderMesh,
};

use super::{
    colliders::{ALL_LAYERS, collider},
    meshes::Mesh,
};

pub const STEP_SECONDS: f32 = 1.0 / 60.0;
/// In m/s².
pub const GRAVITY: f32 = 9.81;
/// In kg/m².
pub const DENSITY: f32 = 0.2;
/// In N/m.
const STIFFNESS: f32 = 2000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum SelfCollision {
    Off,
    Particles,
    Surface,
}

/// A cloth goes by its index in `frame.cloths`, which is also its slot and its id.
pub struct Rig {
    pub solver: CpuSolver,
    /// It holds one step, and is stepped again and again.
    pub frame: SolverFrame,
    /// The counts of the frame's lists are filled in for each step.
    pub inputs: StepInputs,
    pub threads: usize,
    /// Summed over all steps.
    pub times: StageTimes,
}

impl Rig {
    /// With gravity, and without air.
    pub fn new(substeps: u32) -> Self {
        let inputs = StepInputs {
            gravity: GRAVITY * Vec3::NEG_Y,
            seconds: STEP_SECONDS,
            substeps,
            kind: LIVE,
            ..Zeroable::zeroed()
        };
        let step = ClothStep {
            least_substeps: substeps,
            most_substeps: substeps,
            most_slowing: 1.0,
            travel: 0.0,
            pin_stride: 1.0,
            ..Zeroable::zeroed()
        };
        let mut frame = SolverFrame { cloth_steps: vec![step], ..Default::default() };
        add_bvhs(&mut frame, ColliderMesh::rod());
        Self { solver: CpuSolver::default(), frame, inputs, threads: 1, times: Default::default() }
    }

    pub fn add_cloth(&mut self, mesh: &Mesh, mode: SelfCollision) -> usize {
        self.add_pinned_cloth(mesh, mode, |_| false)
    }

    /// Undamped cotton. Its pins and its guides follow one anchor, which stands still.
    pub fn add_pinned_cloth(
        &mut self,
        mesh: &Mesh,
        mode: SelfCollision,
        is_pinned: impl Fn(Vec3) -> bool,
    ) -> usize {
        let Mesh { positions, triangles, links } = mesh;
        let geometry = ClothGeometry { positions, triangles, links, ..Default::default() };
        let pins = positions.iter().map(|&it| is_pinned(it).then_some(0)).collect();
        let baked = bake(&geometry, pins, DAffine3::IDENTITY).unwrap();
        let guide = |&rest: &Vec3| Guide {
            rest,
            freedom: 1.0,
            max_distance: Guide::UNLIMITED,
            normal: Vec3::Z,
            anchors: [0; 4],
            weights: [1.0, 0.0, 0.0, 0.0],
        };
        let guides: Vec<Guide> = baked.positions.iter().map(guide).collect();
        let slot = self.frame.cloths.len() as u32;
        let mut packed = PackedCloth::new(&baked, &guides);
        let cell = baked.sizes.iter().sum::<f32>() / baked.sizes.len() as f32;
        let mut params = ClothParams {
            bending_compliance: 1e5,
            tether_share: drape_core::abi::GREATEST_TETHER_SHARE,
            link_sweeps: 1,
            layers: ALL_LAYERS,
            particle_count: positions.len() as u32,
            first_anchor: self.frame.anchors.len() as u32,
            anchor_count: 1,
            step_kind: LIVE,
            self_collides: (mode != SelfCollision::Off).into(),
            surface_thickness: if mode == SelfCollision::Surface { 0.1 * cell } else { 0.0 },
            mass_scale: DENSITY,
            thickness: 0.001,
            friction: 0.5,
            drag: 1.0,
            lift_ratio: 0.8,
            longest_tether: packed.longest_tether,
            rest_volume: packed.volume.unwrap_or(0.0),
            family: slot,
            leader: slot,
            plan_divisor: 1,
            gravity_scale: 1.0,
            time_scale: 1.0,
            first_field: NONE,
            carrier: NONE,
            home_particle: NONE,
            ..Zeroable::zeroed()
        };
        stiffen(&mut params, STIFFNESS);

        let world_from_rest = DAffine3::from_translation(baked.origin.as_dvec3());
        self.frame.anchors.extend([Pose::from(world_from_rest); 2]);
        let start = Start::new(packed.at_rest, world_from_rest);
        self.solver.admit(slot.into(), CpuCloth::new(&mut packed, &baked.facets), &start);
        let placement = Placement { slot, particles: 0..0, elements: 0..0, words: 0..0 };
        let (id, packed) = (slot.into(), Arc::new(packed));
        self.frame.cloths.push(FrameCloth {
            id,
            packed,
            placement,
            start,
            params,
            stopped: Default::default(),
        });
        slot as usize
    }

    pub fn params(&mut self, cloth: usize) -> &mut ClothParams {
        &mut self.frame.cloths[cloth].params
    }

    /// In N/m, along the warp and the weft and in shear.
    pub fn set_stiffness(&mut self, cloth: usize, stiffness: f32) {
        stiffen(self.params(cloth), stiffness);
    }

    pub fn add_mesh_collider(&mut self, mesh: &Mesh) {
        let shape @ ColliderMesh { is_solid, low, high, .. } =
            ColliderMesh::new(&mesh.positions, &mesh.triangles);
        let reach = low.abs().max(high.abs()).length();
        self.frame.colliders.push(SweptCollider {
            scale: Vec3::ONE,
            first_entry: self.frame.bvhs.end(),
            low,
            high,
            ..collider(if is_solid { SOLID } else { SHELL }, Vec3::ZERO, reach)
        });
        add_bvhs(&mut self.frame, shape);
    }

    /// Gives how many threads the last step took.
    pub fn run(&mut self, steps: u32) -> usize {
        let frame = &mut self.frame;
        let inputs = StepInputs {
            collider_count: frame.colliders.len() as u32,
            zone_count: frame.wind_zones.len() as u32,
            eddy_count: frame.eddies.len() as u32,
            attachment_count: frame.attachments.len() as u32,
            body_count: frame.bodies.len() as u32,
            ..self.inputs
        };
        frame.forget_steps();
        frame.add_tick([inputs]);
        let mut threads = 0;
        for _ in 0..steps {
            let mut times = StageTimes::default();
            threads = self.solver.run(frame, self.threads, Some(&mut times));
            self.times.add_all(times);
        }
        threads
    }

    pub fn cloth(&self, cloth: usize) -> &CpuCloth {
        self.solver.cloth(cloth as u64).unwrap()
    }

    /// In the world, and in the order of the cloth's mesh.
    pub fn positions(&self, cloth: usize) -> Vec<Vec3> {
        let (mut stored, origin) = (Vec::new(), self.cloth(cloth).state.origin.as_vec3());
        self.cloth(cloth).for_each_particle(|it, _, _| stored.push(it.position + origin));
        self.frame.cloths[cloth]
            .packed
            .solver_index_of
            .iter()
            .map(|&it| stored[it as usize])
            .collect()
    }

    /// FNV-1a over the bits of every particle.
    pub fn checksum(&self) -> u64 {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        for cloth in 0..self.frame.cloths.len() {
            self.cloth(cloth).for_each_particle(|particle, _, _| {
                for &byte in bytemuck::bytes_of(particle) {
                    hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
                }
            });
        }
        hash
    }
}

fn add_bvhs(frame: &mut SolverFrame, ColliderMesh { entries, .. }: ColliderMesh) {
    let part = BvhPart {
        first_entry: frame.bvhs.end(),
        due_length: entries.len(),
        entries: entries.into(),
    };
    frame.bvhs = frame.bvhs.parts().iter().cloned().chain([part]).collect();
}

fn stiffen(params: &mut ClothParams, stiffness: f32) {
    params.stretch_compliance = Vec3::splat(stiffness.recip());
    params.strain_per_metre = Vec2::splat(DENSITY * GRAVITY / stiffness);
    let inertia = 0.5 * DENSITY * params.longest_tether * params.longest_tether;
    params.tether_stiffness = (100.0 * stiffness / inertia).min(f32::MAX);
}
