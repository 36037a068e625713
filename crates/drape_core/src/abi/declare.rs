//! The macro that declares a constant or a record for Rust and WGSL at once.

/// Declares constants and `Pod` records, and a function `items` that describes them for [`wgsl`](super::wgsl).
///
/// A field that is not a scalar, a vector or another record names its WGSL type, as in `ids: [u32; 2] as "vec2u"`.
macro_rules! shared {
    ($(
        $(#[doc = $doc:literal])*
        $(#[derive($($derive:ident),*)])?
        pub $keyword:ident $name:ident $(: $type:ty = $value:expr;)? $({ $($fields:tt)* })?
    )*) => {
        $($crate::abi::declare::rust_item! {
            $(#[doc = $doc])*
            $(#[derive($($derive),*)])?
            $keyword $name $(: $type = $value)? $({ $($fields)* })?
        })*

        pub(super) fn items() -> Vec<$crate::abi::wgsl::Item> {
            vec![$($crate::abi::wgsl::Item {
                name: stringify!($name),
                docs: &[$($doc),*],
                kind: $crate::abi::declare::item_kind!($keyword $name $({ $($fields)* })?),
            }),*]
        }
    };
}

macro_rules! rust_item {
    ($(#[$meta:meta])* const $name:ident: $type:ty = $value:expr) => {
        $(#[$meta])*
        pub const $name: $type = $value;
    };
    ($(#[$meta:meta])* struct $name:ident {
        $($(#[doc = $doc:literal])* $visibility:vis $field:ident: $type:ty $(as $wgsl:expr)?,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[doc = $doc])* $visibility $field: $type,)*
        }
    };
}

macro_rules! item_kind {
    (const $name:ident) => {
        $crate::abi::wgsl::ItemKind::Constant($name.into())
    };
    (struct $name:ident {
        $($(#[doc = $doc:literal])* $visibility:vis $field:ident: $type:ty $(as $wgsl:expr)?,)*
    }) => {
        $crate::abi::wgsl::ItemKind::record(size_of::<$name>(), &[$($crate::abi::wgsl::Field {
            name: stringify!($field),
            docs: &[$($doc),*],
            wgsl_type: [$($wgsl,)? $crate::abi::wgsl::type_for(stringify!($type))][0],
            offset: std::mem::offset_of!($name, $field),
        }),*])
    };
}

pub(super) use {item_kind, rust_item, shared};
