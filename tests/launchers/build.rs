//! Embeds several manifests in one crate.

fn main() -> polykern_build::Result<()> {
    ["empty.toml", "images.toml", "names.toml", "structs.toml", "types.toml"]
        .into_iter()
        .try_for_each(polykern_build::embed)
}
