//! From the page on kernel projects.

fn main() -> polykern_build::Result<()> {
    polykern_build::embed("kernels.toml")
}
