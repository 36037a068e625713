//! The numbers that name the vertices and edges of a mesh.

pub(super) type Vertex = u32;
/// Edge `e` has the halves `2e` and `2e + 1`.
pub(super) type HalfEdge = u32;

/// The first three vertices and edges are the frame, a super-triangle around all others. They never change.
pub(super) const FRAME: u32 = 3;

#[inline(always)]
pub(super) fn twin(half: HalfEdge) -> HalfEdge {
    half ^ 1
}
