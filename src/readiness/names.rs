//! Declares a typed id for each thing that users can set, with its names.

/// Makes an enum from rows of `Variant: "name in Terraform", what the command line calls it;`. The
/// list of all variants comes from the same rows, so none can be left out of it.
macro_rules! names {
    ($(#[$doc:meta])* $id:ident { $($variant:ident: $name:literal, $flag:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $id {
            $($variant),*
        }

        impl $id {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// As Terraform spells it, which is also its key in inputs and in state.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }

            /// The flag, argument or variable that stands for it on the command line.
            pub const fn flag(self) -> Option<&'static str> {
                match self {
                    $(Self::$variant => $flag),*
                }
            }
        }
    };
}

pub(super) use names;
