//! Writes the `with_…` methods of the settings, which cannot be built as literals since they may grow.

/// The methods after the semicolon set an `Option`. The others are `const`, which the crates that derive
/// such methods do not offer, so that users can keep their own fabrics as constants.
macro_rules! builders {
    ($type:ty {
        $($method:ident($field:ident: $value:ty)),* $(,)?
        $(; $($some_method:ident($some_field:ident: $some_value:ty)),* $(,)?)?
    }) => {
        impl $type {
            $(
                #[doc = concat!("Sets [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
                #[must_use]
                pub const fn $method(mut self, $field: $value) -> Self {
                    self.$field = $field;
                    self
                }
            )*
            $($(
                #[doc = concat!("Sets [`", stringify!($some_field), "`](field@Self::", stringify!($some_field), ").")]
                #[must_use]
                pub fn $some_method(mut self, $some_field: impl Into<Option<$some_value>>) -> Self {
                    self.$some_field = $some_field.into();
                    self
                }
            )*)?
        }
    };
}

pub(crate) use builders;
