// Before each step: finds the islands, and gives each cloth its `ChosenStep`. `abi/islands.rs` explains them. All
// islands share the step's dispatches, and each passes by those for substeps beyond its own.
#import bevy_drape::abi::{
    BLOCK, ChosenStep, ClothStep, GREATEST_SWING_RATE, LIST_RANGE, LONE_BODY_SUBSTEPS, NONE, REACH_ROUNDING, REACH_SAFETY,
    SUBSTEPS_PER_SWING, SUBSTEP_ALLOWANCE, TAPERED, TRIANGLE_REACH,
}
#import bevy_drape::bindings::{
    attachments, bodies, cloth_steps, cloths, inputs, island_nodes, open_cloths, open_inputs, proxy_offsets, states, terms,
}
#import bevy_drape::cells::{cell_of, cells_around, level_of, next_cell, slot_of}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::pace::{planned_substeps, resting_slowing, retiming_of}
#import bevy_drape::portable::{all_below, metres_between}
#import bevy_drape::records::filters_touch

// The threads of the one workgroup that joins the cloths.
const JOINING_THREADS: u32 = 256u;
// In m: the side of the largest box that the hash holds. A larger one is of a cloth that has blown up.
const LARGEST_BOX: f32 = 2048.0;

// The bits of positive floats, which order as they do: the furthest that a collider pushes the cloth, and that a limb turns.
var<workgroup> furthest_push: atomic<u32>;
var<workgroup> widest_swing: atomic<u32>;
// One bit for each level of the hash that has cloths.
var<workgroup> occupied: atomic<u32>;
var<workgroup> most_substeps: atomic<u32>;

fn slot_count() -> u32 {
    return arrayLength(&states);
}

fn root_of(node: u32) -> u32 {
    var id = node;
    for (var up = atomicLoad(&island_nodes[id].parent); up != 0u; up = atomicLoad(&island_nodes[id].parent)) {
        id = ~up;
    }
    return id;
}

// Any number of threads may join islands at once, and the order does not show.
fn join(first: u32, second: u32) {
    var ids = vec2u(first, second);
    while ids.x != ids.y {
        let roots = vec2u(root_of(ids.x), root_of(ids.y));
        let lower = min(roots.x, roots.y);
        ids = vec2u(lower);
        if roots.x != roots.y {
            // If another thread has just given it a parent, that one is joined next.
            let parent = atomicMax(&island_nodes[max(roots.x, roots.y)].parent, ~lower);
            ids.y = select(~parent, lower, parent == 0u);
        }
    }
}

// All that can touch a cloth within the step lies in this box, but for what a collider pushes it towards.
fn reach_of(slot: u32, asked: ClothStep) -> mat2x3f {
    let summary = states[slot].summary;
    let time_scale = cloths[slot].time_scale;
    let weight = length(inputs.gravity) * abs(cloths[slot].gravity_scale);
    let gravity = (weight + length(asked.space_acceleration)) * time_scale * time_scale;
    let speed = summary.top_speed * max(retiming_of(slot), 1.0);
    let travel = (speed + gravity * inputs.seconds) * inputs.seconds + asked.travel;
    let origin = vec3f(states[slot].origin);
    let margin = TRIANGLE_REACH * max(summary.largest_size, cloths[slot].thickness) + REACH_SAFETY * travel
        + REACH_ROUNDING * length(origin);
    return mat2x3f(origin + summary.low - margin, origin + summary.high + margin);
}

// In m: how far a body's proxy can take a point `arm` from its centre within the step.
fn lead_of(body: u32, arm: f32) -> f32 {
    let offset = proxy_offsets[body];
    let turn = length(offset.turn) + REACH_SAFETY * inputs.seconds * length(offset.spin);
    return length(offset.shift) + REACH_SAFETY * inputs.seconds * length(offset.velocity) + turn * arm;
}

// A workgroup has one cloth join the bodies near it, reach as far as a collider can push it, and take what a limb asks for.
@compute @workgroup_size(BLOCK)
fn reach_cloths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slot = group.x;
    if cloths[slot].step_kind != inputs.kind {
        island_nodes[slot].substeps = 0u;
        return;
    }
    if lane == 0u {
        atomicStore(&furthest_push, 0u);
        atomicStore(&widest_swing, 0u);
    }
    workgroupBarrier();
    let asked = cloth_steps[inputs.first_cloth_step + cloths[slot].step_index];
    let reach = reach_of(slot, asked);
    for (var index = lane; index < inputs.collider_count; index += BLOCK) {
        let collider = collider_at(index);
        var lead = 0.0;
        if collider.impulse_unit > 0.0 {
            lead = lead_of(collider.body, collider.arm);
        }
        let is_near = all(collider.low - lead <= reach[1]) && all(reach[0] <= collider.high + lead);
        let wearers = vec2u(collider.wearer, cloths[slot].wearer);
        let spaces = vec2u(collider.space, cloths[slot].space);
        if is_near && filters_touch(collider.layers, cloths[slot].layers, wearers, spaces) {
            atomicMax(&furthest_push, bitcast<u32>(collider.sweep));
            atomicMax(&widest_swing, bitcast<u32>(select(collider.joint_swing, length(collider.turn), collider.kind == TAPERED)));
            if collider.impulse_unit > 0.0 {
                join(slot, slot_count() + collider.body);
            }
        }
    }
    workgroupBarrier();
    if lane == 0u {
        let pushed = REACH_SAFETY * bitcast<f32>(atomicLoad(&furthest_push));
        island_nodes[slot].low = reach[0] - pushed;
        island_nodes[slot].high = reach[1] + pushed;
        let swing = SUBSTEPS_PER_SWING * bitcast<f32>(atomicLoad(&widest_swing));
        let for_limbs = u32(max(ceil(min(swing, GREATEST_SWING_RATE * inputs.seconds) - SUBSTEP_ALLOWANCE), 0.0));
        let divisor = cloths[slot].plan_divisor;
        let planned = (max(planned_substeps(slot, 0u), for_limbs) + divisor - 1u) / divisor;
        let substeps = max(min(planned, asked.most_substeps), asked.least_substeps);
        island_nodes[slot].substeps = select(0u, substeps, asked.least_substeps > 0u);
    }
}

fn is_hashed(slot: u32) -> bool {
    let collides = open_cloths[slot].self_collides != 0u || open_cloths[slot].surface_thickness > 0.0;
    return island_nodes[slot].substeps != 0u && collides && all_below(sides_of(slot), LARGEST_BOX);
}

fn sides_of(slot: u32) -> vec3f {
    return island_nodes[slot].high - island_nodes[slot].low;
}

fn longest_side(slot: u32) -> f32 {
    let sides = sides_of(slot);
    return max(sides.x, max(sides.y, sides.z));
}

// The centre of a cloth's reach, from its origin.
fn center_of(slot: u32) -> vec3f {
    return 0.5 * (states[slot].summary.low + states[slot].summary.high);
}

// A cloth is chained in the cell of its centre, at the level whose cells just fit its reach.
fn hash_cloth(slot: u32) {
    let level = level_of(longest_side(slot));
    let head = slot_of(cell_of(center_of(slot), states[slot].origin, level), level, slot_count());
    island_nodes[slot].link = atomicExchange(&island_nodes[head].head, slot + 1u);
    atomicOr(&occupied, 1u << level);
}

fn mean_velocity(slot: u32) -> vec3f {
    return states[slot].summary.velocity_sum / f32(open_cloths[slot].particle_count);
}

// The corners of the box in which a cloth's neighbour lists can hold contacts, measured from `origin`.
fn course_box(slot: u32, origin: vec3i) -> mat2x3f {
    let summary = states[slot].summary;
    let shift = metres_between(origin, states[slot].origin);
    let travel = mean_velocity(slot) * open_inputs.seconds;
    let range = LIST_RANGE * max(summary.largest_size, open_cloths[slot].thickness);
    return mat2x3f(
        summary.low + shift + min(travel, vec3f()) - range,
        summary.high + shift + max(travel, vec3f()) + range,
    );
}

fn meet(first: u32, second: u32) {
    let overlap = all(island_nodes[first].low <= island_nodes[second].high)
        && all(island_nodes[second].low <= island_nodes[first].high);
    let wearers = vec2u(open_cloths[first].wearer, open_cloths[second].wearer);
    let spaces = vec2u(open_cloths[first].space, open_cloths[second].space);
    if !overlap || !filters_touch(open_cloths[first].layers, open_cloths[second].layers, wearers, spaces) {
        return;
    }
    if (open_cloths[first].is_in_pieces | open_cloths[second].is_in_pieces) == 0u {
        join(first, second);
    }
    // Two cloths that pass each other wear out their neighbour lists even while each keeps its own course.
    let own = course_box(first, states[first].origin);
    let other = course_box(second, states[first].origin);
    if all(other[0] <= own[1]) && all(own[0] <= other[1]) {
        let approach = bitcast<u32>(0.5 * distance(mean_velocity(first), mean_velocity(second)));
        atomicMax(&island_nodes[first].approach, approach);
        atomicMax(&island_nodes[second].approach, approach);
    }
}

// The finer cloth of a pair does the search, since it has few cells to visit.
fn join_neighbors(slot: u32) {
    let side = longest_side(slot);
    for (var levels = atomicLoad(&occupied) & (0xffffffffu << level_of(side)); levels != 0u; levels &= levels - 1u) {
        let level = firstTrailingBit(levels);
        let radius = 0.5 * (side + LARGEST_BOX / f32(1u << (31u - level)));
        let cells = cells_around(center_of(slot), states[slot].origin, radius, level);
        var cell = cells.first;
        for (var visited = 0u; visited < cells.count; visited++) {
            var next = atomicLoad(&island_nodes[slot_of(cell, level, slot_count())].head);
            for (; next != 0u; next = island_nodes[next - 1u].link) {
                meet(slot, next - 1u);
            }
            cell = next_cell(cells, cell);
        }
    }
}

fn join_attached(index: u32) {
    let attachment = attachments[open_inputs.first_attachment + index];
    let first = terms[attachment.first_term].slot;
    join(first, terms[attachment.first_term + attachment.term_count - 1u].slot);
    if attachment.body != NONE {
        join(first, node_of_body(attachment.body));
    }
}

fn node_of_body(index: u32) -> u32 {
    return slot_count() + bodies[open_inputs.first_body + index].slot;
}

fn step_index_of(slot: u32) -> u32 {
    return open_inputs.first_cloth_step + open_cloths[slot].step_index;
}

fn choose_step(slot: u32) {
    if island_nodes[slot].substeps == 0u {
        open_cloths[slot].chosen.substeps = 0u;
        return;
    }
    let root = root_of(slot);
    let asked = cloth_steps[step_index_of(slot)];
    let substeps = min(atomicLoad(&island_nodes[root].most_substeps), open_inputs.substeps);
    let most_slowing = select(asked.most_slowing, 1.0, atomicLoad(&island_nodes[root].is_unslowed) != 0u);
    let slowing = resting_slowing(slot, substeps * open_cloths[slot].plan_divisor, most_slowing);
    open_cloths[slot].chosen = ChosenStep(
        asked.space_acceleration,
        substeps,
        asked.space_velocity,
        root,
        most_slowing,
        slowing / open_cloths[slot].time_scale,
        asked.pin_stride,
    );
    states[slot].approach = bitcast<f32>(atomicLoad(&island_nodes[slot].approach));
    atomicMax(&most_substeps, substeps);
}

fn clear_node(node: u32) {
    atomicStore(&island_nodes[node].head, 0u);
    atomicStore(&island_nodes[node].parent, 0u);
    atomicStore(&island_nodes[node].most_substeps, 0u);
    atomicStore(&island_nodes[node].is_unslowed, 0u);
    atomicStore(&island_nodes[node].approach, 0u);
}

@compute @workgroup_size(JOINING_THREADS)
fn join_islands(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        atomicStore(&occupied, 0u);
        atomicStore(&most_substeps, 0u);
    }
    workgroupBarrier();
    for (var slot = lane; slot < slot_count(); slot += JOINING_THREADS) {
        if is_hashed(slot) {
            hash_cloth(slot);
        }
    }
    workgroupBarrier();
    storageBarrier();
    for (var slot = lane; slot < slot_count(); slot += JOINING_THREADS) {
        if is_hashed(slot) {
            join_neighbors(slot);
        }
        if island_nodes[slot].substeps != 0u {
            join(slot, open_cloths[slot].leader);
        }
    }
    for (var index = lane; index < open_inputs.attachment_count; index += JOINING_THREADS) {
        join_attached(index);
    }
    storageBarrier();
    for (var slot = lane; slot < slot_count(); slot += JOINING_THREADS) {
        if island_nodes[slot].substeps != 0u {
            let root = root_of(slot);
            atomicMax(&island_nodes[root].most_substeps, island_nodes[slot].substeps);
            atomicOr(&island_nodes[root].is_unslowed, u32(cloth_steps[step_index_of(slot)].most_slowing <= 1.0));
        }
    }
    // A body must meet the cloth's true inertia.
    for (var index = lane; index < open_inputs.body_count; index += JOINING_THREADS) {
        atomicOr(&island_nodes[root_of(node_of_body(index))].is_unslowed, 1u);
    }
    storageBarrier();
    for (var slot = lane; slot < slot_count(); slot += JOINING_THREADS) {
        choose_step(slot);
    }
    for (var index = lane; index < open_inputs.body_count; index += JOINING_THREADS) {
        let shared_substeps = atomicLoad(&island_nodes[root_of(node_of_body(index))].most_substeps);
        let substeps = min(select(shared_substeps, LONE_BODY_SUBSTEPS, shared_substeps == 0u), open_inputs.substeps);
        island_nodes[node_of_body(index)].substeps = substeps;
        atomicMax(&most_substeps, substeps);
    }
    workgroupBarrier();
    storageBarrier();
    for (var slot = lane; slot < slot_count(); slot += JOINING_THREADS) {
        clear_node(slot);
    }
    for (var index = lane; index < open_inputs.body_count; index += JOINING_THREADS) {
        clear_node(node_of_body(index));
    }
    if lane == 0u {
        open_inputs.substeps = atomicLoad(&most_substeps);
    }
}
