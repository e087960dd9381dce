//! A backend that wraps the best device's and misbehaves: to show that the suite can fail, and that
//! polykern survives a driver that does.

mod bugs;
mod failures;
mod gpu;
mod replay;
mod wrapper;
