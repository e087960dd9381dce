//! Functions of a library that is opened at run time.

/// Declares a struct of function pointers, which `find` looks up by their names with `libloading`.
/// A function with no result type gives a status.
#[doc(hidden)]
#[macro_export]
macro_rules! function_table {
    (@result) => { ::std::ffi::c_int };
    (@result $output:ty) => { $output };
    ($(#[$doc:meta])* $table:ident { $($name:ident($($arg:ty),*) $(-> $output:ty)?;)* }) => {
        $(#[$doc])*
        #[derive(Debug)]
        #[expect(non_snake_case, reason = "the names are the library's")]
        pub(crate) struct $table {$(
            pub(crate) $name:
                unsafe extern "system" fn($($arg),*) -> $crate::function_table!(@result $($output)?),
        )*}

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
