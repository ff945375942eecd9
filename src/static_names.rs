//! Keeps a statically linked glibc to its built-in ways of resolving host names.
//!
//! For any other entry in /etc/nsswitch.conf, such as `myhostname` or `sss`, it loads a module of
//! the host's. That brings in the host's own glibc, and the two together crash.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};

unsafe extern "C" {
    /// Declared in glibc's <nss.h>.
    fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
}

/// Runs before `main`, and so before any thread or lookup.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = use_files_and_dns;

extern "C" fn use_files_and_dns() {
    // SAFETY: both arguments are C strings that live as long as the process.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}
