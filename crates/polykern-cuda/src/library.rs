//! Functions of a library that is opened at run time.

/// Declares a struct of function pointers, which `find` looks up by their names.
macro_rules! function_table {
    ($(#[$doc:meta])* $table:ident { $($name:ident($($arg:ty),*) -> $output:ty;)* }) => {
        $(#[$doc])*
        #[derive(Debug)]
        #[expect(non_snake_case, reason = "the names are the library's")]
        pub(crate) struct $table {
            $(pub(crate) $name: unsafe extern "C" fn($($arg),*) -> $output,)*
        }

        impl $table {
            /// # Safety
            ///
            /// The library's functions of these names have these signatures.
            unsafe fn find(library: &'static libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: passed on to the caller.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

pub(crate) use function_table;
